/** A value as the web's APIs read a string, with U+FFFD for each lone surrogate. Rust can hold nothing else. */
export function wellFormed(value: unknown): string {
  return `${value}`.toWellFormed();
}
