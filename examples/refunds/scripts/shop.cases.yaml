- name: a refund is paid and announced
  input: { order: A-17, cents: 2500 }
  mocks:
    effects: [{ kind: http, result: { json: { id: re_1 } } }]
  output: { refund_id: re_1 }
  effects:
    - { kind: http, request: { method: POST, json: { order: A-17, cents: 2500 } } }
    - { kind: publish, request: { type: refund.paid, payload: { refund_id: re_1 } } }

- name: an unknown order is refused
  input: { order: nope, cents: 100 }
  mocks:
    effects: [{ kind: http, result: { status: 404 } }]
  error: NO_SUCH_ORDER
