stage:
  name: terms
  state: { schema: "@schemas/supplier", initialize: "@initializers/supplier" }
  entry: ask
  steps:
    ask: { type: code, code: "@codes/terms:ask", on: { answered: { target: save } } }
    save: { type: code, code: "@codes/terms:save", on: { saved: { end: true } } }
