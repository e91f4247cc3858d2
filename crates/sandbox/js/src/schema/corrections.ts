// Where Zod's JSON Schema refuses what Zod's parser takes or gives, and only the Zod schema can tell.
import { type core, safeParse } from "toolwright:zod";
import { keepPortablePatterns } from "./patterns.ts";
import { addNote, type Direction, type Schema } from "./tree.ts";

type Zod = core.$ZodType;

const BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems".split(" ");

/** Zod gives each schema here after those that it wraps, whose keywords it has by then. */
export function correct(schema: Schema, zod: Zod, io: Direction): void {
  const def = definitionOf(zod);
  if (hasComputedFallback(zod)) delete schema.default;
  if (io === "input") {
    keepPortablePatterns(schema, patternsOf(def.type === "record" ? def.keyType : zod));
    if (def.type === "date" && def.coerce) describeAsString(schema, "A date, in ISO 8601.");
    if (def.type === "bigint" && def.coerce) describeAsString(schema, "An integer, in decimal digits.");
    keepRequired(schema, zod, (field) => definitionOf(field).type !== "catch");
    return;
  }
  keepRequired(schema, zod, (field) => !mayGiveUndefined(field));
  // Zod checks neither a fallback nor what `.trim()` and its like make of a value.
  if (hasComputedFallback(zod) || def.checks?.some((check) => check._zod.def.check === "overwrite")) {
    for (const keyword of BOUNDS) delete schema[keyword];
  } else if ((def.type === "default" || def.type === "catch") && "default" in schema) {
    if (!accepts(def.innerType, schema.default)) allowAlso(schema, { const: schema.default });
  }
}

/** JSON has no `undefined`: such a property is dropped, and such an output is `null`. */
export function mayGiveUndefined(zod: Zod, seen = new Set<Zod>()): boolean {
  if (seen.has(zod)) return false;
  seen.add(zod);
  const def = definitionOf(zod);
  const mayGive = (inner: Zod): boolean => mayGiveUndefined(inner, seen);
  switch (def.type) {
    case "literal":
      return def.values.includes(undefined);
    case "union":
      return def.options.some(mayGive);
    case "intersection":
      return mayGive(def.left) && mayGiveUndefined(def.right, new Set([zod]));
    case "pipe":
      return mayGive(def.out);
    case "lazy":
      return mayGive((zod as core.$ZodLazy)._zod.innerType);
    case "catch":
      return hasComputedFallback(zod) || def.catchValue(undefined as never) === undefined || mayGive(def.innerType);
    case "nullable":
    case "prefault":
    case "promise":
    case "readonly":
      return mayGive(def.innerType);
    default:
      return ["any", "custom", "optional", "transform", "undefined", "unknown", "void"].includes(def.type);
  }
}

/** Changes `schema` in place, since Zod's other schemas hold it. */
export function allowAlso(schema: Schema, alternative: Schema): void {
  const { description: _description, $defs: _definitions, ...rest } = schema;
  for (const keyword of Object.keys(rest)) delete schema[keyword];
  schema.anyOf = [rest, alternative];
}

export function definitionOf(zod: Zod): core.$ZodTypes["_zod"]["def"] {
  return (zod as core.$ZodTypes)._zod.def;
}

/** Zod hides the function behind a getter, so `bundle.mjs` has it say whether there is one. */
export function hasComputedFallback(zod: Zod): boolean {
  const def = definitionOf(zod);
  return def.type === "catch" ? !("~constantCatch" in def.catchValue) : Reflect.get(def, "isComputed") === true;
}

function patternsOf(zod: Zod): RegExp[] {
  const definitions = [zod._zod.def, ...(zod._zod.def.checks ?? []).map((check) => check._zod.def)];
  const patterns = definitions.map((def): unknown => Reflect.get(def, "pattern"));
  return patterns.filter((pattern) => pattern instanceof RegExp);
}

function describeAsString(schema: Schema, note: string): void {
  schema.type = "string";
  addNote(schema, note);
}

function keepRequired(schema: Schema, zod: Zod, isRequired: (field: Zod) => boolean): void {
  const def = definitionOf(zod);
  if (!Array.isArray(schema.required) || (def.type !== "object" && def.type !== "record")) return;
  const required = schema.required.filter((key: string) => {
    const field = def.type === "object" ? def.shape[key] : def.valueType;
    return !field || isRequired(field);
  });
  if (required.length > 0) schema.required = required;
  else delete schema.required;
}

function accepts(zod: Zod, value: unknown): boolean {
  try {
    return safeParse(zod, value).success;
  } catch {
    // It is asynchronous, or one of its refinements threw.
    return false;
  }
}
