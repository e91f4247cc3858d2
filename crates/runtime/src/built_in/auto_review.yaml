name: auto_review
description: A model drafts a workflow for the request, and a person approves it.
roles:
  - id: planner
    tools: [guide, tool_search]
    system_prompt: |
      You write one Toolwright workflow, in the flat YAML dialect, that carries out the user's request. It will be run
      once, with that request as its input. Read the `workflows` topic of `guide` first, and `steps` if you need more
      types of step. Call only tools that `tool_search` finds. Use no connector, no trigger and no `dynamic_workflow`.
      Reply with the whole workflow in one code fence tagged `yaml`.
steps:
  - { id: draft, role: planner }
  - { id: validate, type: workflow_yaml_validate, next: approve, on_error: { strategy: fallback, fallback_step: mend } }
  - { id: mend, role: planner }
  - { id: validate_again, type: workflow_yaml_validate, next: approve, on_error: { strategy: fallback, fallback_step: mend_again } }
  - { id: mend_again, role: planner }
  - { id: validate_last, type: workflow_yaml_validate }

  - id: approve
    type: human_approval
    parameters: { prompt: "Approve this workflow? Reject it with feedback to have it changed.", on_reject: skip }
    branches: { true: approved, false: rejected }
  - id: rejected
    type: conditional
    parameters: { condition: "[User feedback]" }
    branches: { true: draft, false: give_up }
  - { id: give_up, type: assign, parameters: { value: The workflow was rejected. }, next: "" }
  - { id: approved, type: checkpoint }
