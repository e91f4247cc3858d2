name: json_schema
tool:
  id: json_schema_2020_12_tool
  description: Take a parcel's destination, in a schema whose keywords must all be listed as written.
  inputSchema:
    $schema: https://json-schema.org/draft/2020-12/schema
    type: object
    $defs:
      address: { $anchor: place, type: object, properties: { town: { type: string } } }
    properties:
      collect: { type: boolean }
      shop: { type: string }
      address: { $ref: "#/$defs/address" }
    if: { required: [collect] }
    then: { required: [shop] }
    else: { required: [address] }
    additionalProperties: false
steps:
  - { id: accept, type: assign, parameters: { value: Accepted } }
