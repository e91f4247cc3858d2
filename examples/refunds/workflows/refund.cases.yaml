- name: a small refund is paid at once
  input: { order: A-17, cents: 2500, reason: broken }
  mocks:
    tools: { shop_refund: { refund_id: re_1 } }
  path: [request, is_large, pay]
  output: { refund_id: re_1 }

- name: a large refund that is rejected is never paid
  input: { order: A-17, cents: 25000, reason: changed my mind }
  mocks:
    answers: [{ isConfirmed: false }]
  path: [request, is_large, approve]
  error: STEP_EXECUTION_FAILED
