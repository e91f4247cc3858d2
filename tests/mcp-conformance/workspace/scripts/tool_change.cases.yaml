- input: {}
  mocks:
    http:
      - { url: "http://proxy.invalid/api/v1/halt", json: {} }
      - { url: "http://proxy.invalid/api/v1/unhalt", json: {} }
  output: Changed
