# yaml-language-server: $schema=../types/workflow.schema.json
name: publish_post
description: Label a post with its reading time, and ask a person about a long one.
steps:
  - id: measure
    type: tool_call
    parameters:
      tool: reading_time
      arguments: { words: "${run.json.words}" }

  - id: is_long
    type: conditional
    parameters:
      condition: ${gt(steps.measure.json.minutes, 10)}
    branches: { true: ask, false: label }

  - id: ask
    type: human_approval
    parameters:
      prompt: Publish a post that takes ${steps.measure.json.minutes} minutes to read?

  - id: label
    type: assign
    parameters:
      value: A ${steps.measure.json.minutes} minute read
