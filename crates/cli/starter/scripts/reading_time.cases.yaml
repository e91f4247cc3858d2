# yaml-language-server: $schema=../types/cases.schema.json
- name: a part of a minute counts as one
  input: { words: 201 }
  output: { minutes: 2 }

- name: a negative count is refused
  input: { words: -1 }
  error: INVALID_REQUEST
