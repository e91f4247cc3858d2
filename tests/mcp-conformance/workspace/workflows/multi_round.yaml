name: multi_round
tool:
  id: test_input_required_result_multi_round
  description: Ask for a name, and then for a colour.
  inputSchema: { type: object }
steps:
  - { id: name, type: human_input, parameters: { prompt: Who are you?, variable: name } }
  - { id: color, type: human_input, parameters: { prompt: Which colour?, variable: color } }
