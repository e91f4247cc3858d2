- name: a gold customer gets 15% off
  input: { total: 200, tier: gold }
  output: Pay 170

- name: a large order is held
  input: { total: 8000, tier: standard }
  output: Ask a manager to approve 8000
  path: [price, due, is_large, hold]
