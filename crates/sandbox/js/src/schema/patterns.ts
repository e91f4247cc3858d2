// A `pattern` has no flags, and clients compile it with `u`. One that they cannot compile costs them every tool.
import { addNote, type Schema } from "./tree.ts";

/** An escape, a class or a character, and then the quantifier if it is one that does not count. */
const ATOM = /(\\.|\[(?:\\.|[^\\\]])*\]|.)([*+]?)/gs;
const WILDCARD = /^(?:\.|\\[DSW]|\[\^.*|\[.*\\[DSW].*)$/s;
const UNICODE_ONLY = /\\[pP]|\\u\{|\\u[dD][89a-fA-F]|[\u{10000}-\u{10ffff}]/u;
const MODIFIER = /\(\?[ims-]+:/;
const GROUP_NAME = /\(\?<[^=!>]+>/g;

/** Moves into words each pattern that clients would read differently. `written` has the flags that Zod left out. */
export function keepPortablePatterns(schema: Schema, written: RegExp[]): void {
  const original = (source: string): RegExp | undefined => written.find((regex) => regex.source === source);
  const isSafe = (source: string): boolean => isPortable(source, original(source)?.flags ?? "u");

  // A string with several patterns has one in each member of `allOf`.
  const members = schema.type === "string" ? ((schema.allOf as Schema[] | undefined) ?? []) : [];
  for (const holder of [schema, ...members]) {
    if (typeof holder.pattern !== "string" || isSafe(holder.pattern)) continue;
    addNote(schema, `Must match ${original(holder.pattern) ?? `/${holder.pattern}/`}.`);
    delete holder.pattern;
  }

  // Zod checks a value only if its key matches every pattern, and JSON Schema if it matches any.
  const sources = Object.keys(schema.patternProperties ?? {});
  if (sources.length > 1 || !sources.every(isSafe)) {
    const patterns = sources.map((source) => original(source) ?? `/${source}/`);
    const [value] = Object.values(schema.patternProperties as Record<string, Schema>);
    addNote(schema, `A key that matches ${patterns.join(" and ")} takes a value of type ${value?.type ?? "any"}.`);
    delete schema.patternProperties;
  }
}

function isPortable(source: string, flags: string): boolean {
  if (/[imsv]/.test(flags) || usesES2025(source)) return false;
  try {
    RegExp(source, "u");
  } catch {
    return false;
  }
  return flags.includes("u") || !(UNICODE_ONLY.test(source) || countsWildcards(source));
}

/** QuickJS compiles modifiers and repeated group names, and Node 22 does not. */
function usesES2025(source: string): boolean {
  const names = source.match(GROUP_NAME) ?? [];
  return MODIFIER.test(source) || new Set(names).size < names.length;
}

/** To `/^.{2}$/` an emoji is two characters, and with `u` it is one. */
function countsWildcards(source: string): boolean {
  return [...source.matchAll(ATOM)].some(([, atom, quantifier]) => quantifier === "" && WILDCARD.test(atom!));
}
