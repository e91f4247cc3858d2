name: checkout
description: Price an order, and hold a large one for a manager.
steps:
  - id: price
    type: tool_call
    parameters:
      tool: calculate_discount
      arguments:
        order_total: ${run.json.total}
        customer_tier: ${run.json.tier}

  - id: due
    type: assign
    parameters:
      value: ${sub(run.json.total, steps.price.json.discount)}

  - id: is_large
    type: conditional
    parameters:
      condition: ${gt(due, vars.APPROVAL_ABOVE)}
    branches: { true: hold, false: pay }

  - id: hold
    type: assign
    parameters:
      value: Ask a manager to approve ${due}
    next: ""

  - id: pay
    type: assign
    parameters:
      value: Pay ${due}
