/** The pairs that `new Headers(init)` and `new URLSearchParams(init)` start from: an iterable or a record. */
export function pairsOf(init: object): [unknown, unknown][] {
  if (!(Symbol.iterator in init)) return Object.entries(init);
  return Array.from(init as Iterable<Iterable<unknown>>, (entry) => {
    const pair = typeof entry === "string" ? [] : [...entry];
    if (pair.length !== 2) throw new TypeError("each entry must be a [name, value] pair");
    return [pair[0], pair[1]];
  });
}
