name: elicitation
tool:
  id: test_elicitation
  description: Ask for a name.
  inputSchema: { type: object }
steps:
  - { id: name, type: human_input, parameters: { prompt: Who are you?, variable: username } }
