// A Zod type for a value that ProtoJSON spells in several ways. Parsing gives the canonical spelling, which is JSON.
import { core, ZodType } from "toolwright:zod";
import { kindOf } from "../prelude/json.ts";
import type { Schema } from "../schema/tree.ts";

export type Payload = core.ParsePayload;

interface LeafDefinition {
  type: "protobuf";
  advertised: Schema;
  read(payload: Payload): void;
}

const LONGEST_QUOTE = 40;

/** A class of its own, because `.describe()` and `.refine()` make a new schema from the class and the definition. */
const ProtoLeaf = core.$constructor<ZodType, LeafDefinition>("ProtoLeaf", (schema, def) => {
  ZodType.init(schema, def as never);
  schema._zod.parse = (payload) => {
    def.read(payload);
    return payload;
  };
  schema._zod.processJSONSchema = (_context, json) => Object.assign(json, def.advertised);
});

/** `read` replaces the payload's value, or adds issues to it. */
export function leaf(advertised: Schema, read: LeafDefinition["read"]): ZodType {
  return new ProtoLeaf({ type: "protobuf", advertised, read });
}

/** `canonical` gives nothing for a value that is not what is `expected`. */
export function scalar(advertised: Schema, expected: string, canonical: (value: unknown) => unknown): ZodType {
  return leaf(advertised, (payload) => {
    const value = canonical(payload.value);
    if (value === undefined) mismatch(payload, expected, payload.value);
    else payload.value = value;
  });
}

/** Parses one part of the payload's value. No schema that comes from a `.proto` file is asynchronous. */
export function parsePart(payload: Payload, path: string[], schema: core.$ZodType, value: unknown): unknown {
  const part = schema._zod.run({ value, issues: [] }, { async: false }) as Payload;
  for (const issue of part.issues) payload.issues.push({ ...issue, path: [...path, ...(issue.path ?? [])] });
  return part.value;
}

export function refuse(payload: Payload, message: string, path: PropertyKey[] = []): void {
  payload.issues.push({ code: "custom", message, path, input: payload.value });
}

export function mismatch(payload: Payload, expected: string, received: unknown, path?: PropertyKey[]): void {
  refuse(payload, `Invalid input: expected ${expected}, received ${show(received)}`, path);
}

/** Not an array, nor a Date or a Promise, which have no keys and would pass for an empty message. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function show(value: unknown): string {
  if (typeof value === "number" || typeof value === "bigint" || typeof value === "boolean") return String(value);
  if (typeof value !== "string") return kindOf(value);
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
}
