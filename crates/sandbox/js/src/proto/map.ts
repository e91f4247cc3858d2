// Zod's own record would silently drop the key `__proto__`, and knows no range for a key that is an integer.
import { core, ZodType } from "toolwright:zod";
import type { Schema } from "../schema/tree.ts";
import { isRecord, mismatch, parsePart, type Payload, refuse } from "./leaf.ts";
import { SCALARS } from "./scalars.ts";

interface MapDefinition {
  type: "protobufMap";
  key: keyof typeof SCALARS;
  valueType: ZodType;
}

/** One spelling for each integer, so that no two keys are the same key. */
const SIGNED = /^(?:0|-?[1-9][0-9]*)$/;
const UNSIGNED = /^(?:0|[1-9][0-9]*)$/;

const ProtoMap = core.$constructor<ZodType, MapDefinition>("ProtoMap", (schema, def) => {
  ZodType.init(schema, def as never);
  schema._zod.parse = (payload) => {
    const { value } = payload;
    if (value instanceof Map) readEntries(payload, def, [...value]);
    else if (isRecord(value)) readEntries(payload, def, Object.entries(value));
    else mismatch(payload, "an object", value);
    return payload;
  };
  schema._zod.processJSONSchema = (context, json, at) => {
    const values = core.processSchema(def.valueType, context, { ...at, path: [...at.path, "additionalProperties"] });
    Object.assign(json, { type: "object", ...advertiseKeys(def.key), additionalProperties: values });
  };
});

export function mapOf(key: string, valueType: ZodType): ZodType {
  return new ProtoMap({ type: "protobufMap", key: key as MapDefinition["key"], valueType });
}

function readEntries(payload: Payload, def: MapDefinition, entries: [unknown, unknown][]): void {
  const parsed: [string, unknown][] = [];
  for (const [written, value] of entries) {
    if (value === undefined) continue;
    const key = String(written);
    checkKey(payload, def.key, key);
    parsed.push([key, parsePart(payload, [key], def.valueType, value)]);
  }
  payload.value = Object.fromEntries(parsed);
}

function checkKey(payload: Payload, type: MapDefinition["key"], key: string): void {
  if (type === "bool") {
    if (key !== "true" && key !== "false") refuse(payload, 'Invalid key: expected "true" or "false"', [key]);
  } else if ((type !== "string" && !SIGNED.test(key)) || !SCALARS[type].safeParse(key).success) {
    refuse(payload, `Invalid key: expected ${type === "string" ? "Unicode text" : `a decimal ${type}`}`, [key]);
  }
}

function advertiseKeys(type: MapDefinition["key"]): Schema {
  if (type === "string") return {};
  if (type === "bool") return { propertyNames: { enum: ["true", "false"] } };
  return { propertyNames: { pattern: (/^(?:uint|fixed)/.test(type) ? UNSIGNED : SIGNED).source } };
}
