name: input_required
tool:
  id: test_input_required_result_elicitation
  description: Ask for a name.
  inputSchema: { type: object }
steps:
  - { id: name, type: human_input, parameters: { prompt: Who are you?, variable: name } }
