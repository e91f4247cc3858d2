- name: requests for one order add up
  command: request_refund
  given: [{ type: requested, data: { cents: 4000, reason: late } }]
  input: { order: A-17, cents: 2500, reason: broken }
  events: [{ type: requested, data: { cents: 2500, reason: broken } }]
  output: { order: A-17, requested_cents: 6500, paid_cents: 0 }
