name: streaming_elicitation
tool:
  id: test_streaming_elicitation
  description: Ask for a name.
  inputSchema: { type: object }
steps:
  - { id: name, type: human_input, parameters: { prompt: Who are you?, variable: name } }
