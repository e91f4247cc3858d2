name: support
description: Sort a customer's message, and answer it or refund the order.
roles:
  - { id: sorter, system_prompt: "Reply with one word: refund, shipping or other.", tools: [] }
  - { id: writer, system_prompt: Answer the customer briefly., tools: [quote_shipping] }
steps:
  - { id: classify, type: llm_call, role: sorter }
  - id: log
    type: tool_call
    parameters:
      tool: log_ticket
      arguments: { order: "${run.json.order}", topic: "${steps.classify.output}" }
  - id: route
    type: switch
    parameters: { on: "${steps.classify.output}" }
    branches: { refund: price, shipping: draft_reply, _default: hand_over }
  - id: price
    type: tool_call
    parameters:
      tool: calculate_discount
      arguments: { total: "${run.json.total}", tier: "${run.json.tier}" }
  - id: approve
    type: human_approval
    parameters:
      prompt: "Refund order ${run.json.order}? The customer wrote: ${run.json.message}"
      on_reject: skip
    branches: { true: refund, false: hand_over }
  - { id: refund, type: assign, parameters: { value: "Refunded order ${run.json.order}." }, next: "" }
  - { id: draft_reply, type: llm_call, role: writer, parameters: { prompt_prefix: "${run.json.message}" }, next: "" }
  - { id: hand_over, type: assign, parameters: { value: Passed to the support desk. } }
