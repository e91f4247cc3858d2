stage:
  name: write
  state: { schema: "@schemas/entry:state", initialize: "@initializers/entry" }
  entry: read
  steps:
    read:
      type: code
      code: "@codes/entry:read"
      on: { ready: { target: draft } }
    draft:
      type: agent
      agent: "@agents/writer"
      llm: reasoning
      outputSchema: "@schemas/entry:drafted"
      tools: ["@tools/entry:readBrief", "@tools/entry:saveEntry"]
      skills: ["@skills/house-style"]
      on: { drafted: { target: check } }
    check:
      type: code
      code: "@codes/entry:check"
      on: { passed: { target: approve }, failed: { target: draft } }
    approve:
      type: code
      code: "@codes/entry:approve"
      on: { approved: { target: publish }, revise: { target: draft }, dropped: { end: true } }
    publish:
      type: code
      code: "@codes/entry:publish"
      on: { published: { end: true } }
