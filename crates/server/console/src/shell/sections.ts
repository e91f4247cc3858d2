export const SECTIONS = ["inbox", "catalog", "runs", "data", "operations"] as const;
