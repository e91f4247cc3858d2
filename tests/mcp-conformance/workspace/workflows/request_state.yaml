name: request_state
tool:
  id: test_input_required_result_request_state
  description: Ask for a name.
  inputSchema: { type: object }
steps:
  - { id: name, type: human_input, parameters: { prompt: Who are you?, variable: name } }
