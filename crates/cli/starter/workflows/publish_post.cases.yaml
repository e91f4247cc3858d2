# yaml-language-server: $schema=../types/cases.schema.json
- name: a short post needs nobody
  input: { words: 600 }
  output: A 3 minute read

- name: a long post is approved first
  input: { words: 5000 }
  mocks: { answers: [{ isConfirmed: true }] }
  path: [measure, is_long, ask, label]
