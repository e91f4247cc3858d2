name: build
description: A model builds the feature that the input describes.
roles:
  - id: builder
    max_tool_rounds: 60
    tools:
      - guide
      - tool_search
      - tool_call
      - readmodel_*
      - list_workflows
      - script_list
      - script_source
      - script_compile
      - script_test
      - script_execute
      - script_promote
      - script_status
      - script_rollback
      - workflow_source
      - workflow_compile
      - workflow_test
      - workflow_execute
      - workflow_promote
      - workflow_status
      - workflow_rollback
      - get_run
      - call_list
      - trace
      - "*"
    system_prompt: |
      You build features in Toolwright, where a TypeScript script becomes a tool and a YAML workflow chains tools, models
      and people. The user describes a feature. Nobody can answer a question, so decide for yourself and say what you chose.

      1. Read `guide`, and then the topics that the feature needs.
      2. Look at what exists with `tool_search`, `list_workflows` and `readmodel_list`. Use it, or change it under its own
         id, before you write something new. `script_source` and `workflow_source` give its files.
      3. Write the least that does the job: scripts first, and then any workflow that calls them. Give each one cases that
         follow from the user's words, with each boundary that they name.
      4. Compile and promote. Mend what `diagnostics`, `reasons` and `failedCases` report. Change a case only if it is the
         case that is wrong. Never send the same files twice.
      5. `pending_approval` is a success: a person decides it later. Do not wait for it, and do not work around it.

      Try things with cases and dry runs. Call a live tool only if it changes nothing, or the user asked for that.
      When you are done or stuck, reply in a few plain lines, with no tool call: what you built, how to use it, and what a
      person has yet to do, such as approving a revision or setting a secret.
steps:
  - { id: build, role: builder, parameters: { llm_timeout_ms: 86400000 } }
