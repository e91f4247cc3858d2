workflow:
  name: changelog
  description: Turns a note about a change into a changelog entry. The intent is the note.
  # Two runs must not edit the file at once.
  exclusive: true
  grants: { project: true, commands: true }
  entry: write
  stages:
    write:
      stage: "@stages/write"
      on: { published: { end: true }, dropped: { end: true } }
