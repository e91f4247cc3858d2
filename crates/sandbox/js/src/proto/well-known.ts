// The types in `google.protobuf` that have a JSON form of their own.
import host from "toolwright:host";
import type { ZodType } from "toolwright:zod";
import type { Schema } from "../schema/tree.ts";
import { isRecord, leaf, mismatch, parsePart, type Payload, refuse, scalar } from "./leaf.ts";
import { SCALARS } from "./scalars.ts";

export type Lookup = (name: string) => ZodType | undefined;

const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$/;
const DURATION = /^(-?)([0-9]+)(?:\.([0-9]{1,9}))?s$/;
const FIELD_PATH = /^[a-z][A-Za-z0-9]*(?:\.[a-z][A-Za-z0-9]*)*$/;

/** 10,000 years. */
const MOST_SECONDS = 315_576_000_000;

/** For a field of any other type, `null` means that it is not set. */
export const HOLD_NULL: ReadonlySet<string> = new Set([".google.protobuf.Value", ".google.protobuf.NullValue"]);

/** By full name. `lookup` finds the type that an `Any` names. */
export function wellKnownTypes(lookup: Lookup): Map<string, ZodType> {
  const types = {
    DoubleValue: SCALARS.double,
    FloatValue: SCALARS.float,
    Int64Value: SCALARS.int64,
    UInt64Value: SCALARS.uint64,
    Int32Value: SCALARS.int32,
    UInt32Value: SCALARS.uint32,
    BoolValue: SCALARS.bool,
    StringValue: SCALARS.string,
    BytesValue: SCALARS.bytes,
    Timestamp: scalar(
      { type: "string", format: "date-time" },
      'a time in the years 1 to 9999, such as "2026-01-31T09:30:00Z"',
      timestampOf,
    ),
    Duration: scalar(
      { type: "string", pattern: DURATION.source },
      'at most 10,000 years in seconds, such as "90s" or "1.5s"',
      durationOf,
    ).describe('In seconds, such as "1.5s".'),
    FieldMask: scalar({ type: "string" }, 'paths in lowerCamelCase, such as "user.displayName,photo"', (value) =>
      value === "" || (typeof value === "string" && value.split(",").every((path) => FIELD_PATH.test(path)))
        ? value
        : undefined,
    ).describe("Field paths in lowerCamelCase, with commas between them."),
    Struct: json({ type: "object" }, "an object", isRecord),
    ListValue: json({ type: "array", items: {} }, "an array", Array.isArray),
    Value: json({}, "JSON", () => true),
    NullValue: scalar({ type: "null" }, "null", (value) =>
      value === null || value === "NULL_VALUE" || value === 0 ? null : undefined,
    ),
    Any: leaf({ type: "object", properties: { "@type": { type: "string" } } }, (payload) =>
      readAny(payload, lookup),
    ).describe('The fields of a message, and its "@type", such as "type.googleapis.com/shop.Order".'),
  };
  return new Map(Object.entries(types).map(([name, schema]) => [`.google.protobuf.${name}`, schema]));
}

function timestampOf(value: unknown): string | undefined {
  const text = value instanceof Date ? value.toJSON() : value;
  const parts = typeof text === "string" ? TIMESTAMP.exec(text) : null;
  if (!parts) return undefined;
  const [, local, fraction, sign = "+", hours = 0, minutes = 0] = parts;
  const time = new Date(`${local}Z`);
  // `Date` rolls 30 February over into March.
  if (time.toJSON() !== `${local}.000Z`) return undefined;
  time.setTime(time.getTime() - (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000);
  const year = time.getUTCFullYear();
  return year >= 1 && year <= 9999 ? time.toJSON().replace(".000", fractionOf(fraction)) : undefined;
}

function durationOf(value: unknown): string | undefined {
  const parts = typeof value === "string" ? DURATION.exec(value) : null;
  if (!parts || Number(parts[2]) > MOST_SECONDS) return undefined;
  const magnitude = `${Number(parts[2])}${fractionOf(parts[3])}`;
  return `${magnitude === "0" ? "" : parts[1]}${magnitude}s`;
}

/** With 0, 3, 6 or 9 digits. */
function fractionOf(digits = ""): string {
  const kept = digits.padEnd(9, "0").replace(/(?:000)+$/, "");
  return kept && `.${kept}`;
}

function json(advertised: Schema, expected: string, fits: (value: unknown) => boolean): ZodType {
  return leaf(advertised, (payload) => {
    if (fits(payload.value)) payload.value = copyJson(payload, payload.value, []);
    else mismatch(payload, expected, payload.value);
  });
}

function copyJson(payload: Payload, value: unknown, path: PropertyKey[]): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  // One fault is enough, and a value that contains itself would have no end of them.
  if (payload.issues.length > 0) return value;
  if (path.length >= host.deepestValue) return refuse(payload, `Nested more than ${host.deepestValue} deep`);
  const copy = (key: PropertyKey, part: unknown): unknown => {
    path.push(key);
    const copied = copyJson(payload, part, path);
    path.pop();
    return copied;
  };
  if (Array.isArray(value)) return Array.from(value, (item, index) => copy(index, item));
  if (!isRecord(value)) return mismatch(payload, "JSON", value, [...path]);
  const entries = Object.entries(value).filter(([, part]) => part !== undefined);
  return Object.fromEntries(entries.map(([key, part]) => [key, copy(key, part)]));
}

function readAny(payload: Payload, lookup: Lookup): void {
  if (!isRecord(payload.value)) return mismatch(payload, 'an object with a "@type"', payload.value);
  if (Object.keys(payload.value).length === 0) return;
  const { "@type": url, ...fields } = payload.value;
  const name = typeof url === "string" && url.includes("/") ? `.${url.slice(url.lastIndexOf("/") + 1)}` : "";
  const schema = name === ".google.protobuf.NullValue" ? undefined : lookup(name);
  if (!schema || schema.type === "enum") {
    const expected = '"type.googleapis.com/" and the full name of a message in one of the imported `.proto` files';
    return mismatch(payload, expected, url, ["@type"]);
  }
  if (schema.type === "object") {
    payload.value = { "@type": url, ...(parsePart(payload, [], schema, fields) as object) };
    return;
  }
  const { value, ...others } = fields;
  for (const key of Object.keys(others)) refuse(payload, `Unrecognized key: a ${name.slice(1)} goes in "value"`, [key]);
  payload.value = { "@type": url, value: parsePart(payload, ["value"], schema, value) };
}
