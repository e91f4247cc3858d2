name: refund
description: Refund an order, asking a person first if its refunds add up to a large sum.
tool:
  id: refund_order
  description: Refund a part or the whole of an order. A large refund waits for a person.
  inputSchema:
    type: object
    properties:
      order: { type: string }
      cents: { type: integer, minimum: 1 }
      reason: { type: string }
    required: [order, cents, reason]

steps:
  # The ledger's total decides, so that many small refunds cannot stand in for a large one.
  - id: request
    type: tool_call
    parameters: { tool: request_refund }

  - id: is_large
    type: conditional
    parameters:
      condition: ${gt(steps.request.json.requested_cents, vars.APPROVAL_ABOVE_CENTS)}
    branches: { true: approve, false: pay }

  - id: approve
    type: human_approval
    parameters:
      prompt: "Refund ${run.json.cents} cents of order ${run.json.order}? The reason given: ${run.json.reason}"

  - id: pay
    type: tool_call
    parameters:
      tool: shop_refund
      arguments: { order: "${run.json.order}", cents: "${run.json.cents}" }
