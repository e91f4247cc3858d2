workflow:
  name: onboarding
  description: Set up a new supplier, asking a person for the terms.
  entry: terms
  stages:
    terms: { stage: "@stages/terms", on: { saved: { end: true } } }
