- name: an approved entry goes to the top of the changelog
  input: the CSV export dropped its last row; fixed
  mocks:
    ai:
      - &save { tool: save_entry, arguments: { kind: Fixed, text: Exports keep their last row. } }
      - &drafted { outcome: drafted }
    answers: [{ isConfirmed: true }]
    effects:
      - &read { kind: project, request: { operation: read }, result: "## Unreleased\n\n- Added: Tags.\n" }
      - &pass { kind: project, request: { operation: run }, result: { exitCode: 0, stdout: "", stderr: "" } }
      - *read
      - kind: project
        request:
          operation: write
          content: "## Unreleased\n\n- Fixed: Exports keep their last row.\n- Added: Tags.\n"
        result: null
  path: [read, draft, check, approve, publish]

- name: feedback goes back to the Agent, and a bare no drops the entry
  input: the CSV export dropped its last row; fixed
  mocks:
    ai: [*save, *drafted, *save, *drafted]
    answers: [{ isConfirmed: false, feedback: Say CSV. }, { isConfirmed: false }]
    effects: [*read, *pass, *pass]
  path: [read, draft, check, approve, draft, check, approve]

- name: the third failed check ends the run
  input: made the export robust
  mocks:
    ai: [*save, *drafted, *drafted, *drafted]
    effects:
      - *read
      - &fail { kind: project, request: { operation: run }, result: { exitCode: 1, stdout: "Too vague.\n", stderr: "" } }
      - *fail
      - *fail
  error: STEP_EXECUTION_FAILED
  path: [read, draft, check, draft, check, draft, check]
