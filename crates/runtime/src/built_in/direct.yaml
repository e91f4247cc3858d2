name: direct
description: One exchange with the default model.
steps:
  - { id: reply, type: llm_call }
