- name: a standard customer gets nothing off
  input: { order_total: 200, customer_tier: standard }
  output: { discount: 0 }

- name: a discount is in whole cents
  input: { order_total: 19.99, customer_tier: gold }
  output: { discount: 3 }

- name: a negative total is refused
  input: { order_total: -1, customer_tier: gold }
  error: INVALID_REQUEST
