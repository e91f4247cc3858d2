import type { ZodType } from "toolwright:zod";
import { bytesOf } from "../bytes.ts";
import { scalar } from "./leaf.ts";

const DECIMAL = /^(-?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const NOT_FINITE = ["NaN", "Infinity", "-Infinity"];

/** Far more digits than a 64-bit integer has, and few enough to be quick. */
const LONGEST_INTEGER = 100;

const int32 = integer(32, "signed");
const uint32 = integer(32, "unsigned");
const int64 = integer(64, "signed");
const uint64 = integer(64, "unsigned");

export const SCALARS = {
  int32,
  sint32: int32,
  sfixed32: int32,
  uint32,
  fixed32: uint32,
  int64,
  sint64: int64,
  sfixed64: int64,
  uint64,
  fixed64: uint64,
  float: floating("a number within ±3.4028235e38", Math.fround),
  double: floating("a number", (number) => number),
  bool: scalar({ type: "boolean" }, "true or false", (value) => (typeof value === "boolean" ? value : undefined)),
  string: scalar({ type: "string" }, "a string of Unicode text", (value) =>
    typeof value === "string" && value.isWellFormed() ? value : undefined,
  ),
  bytes: scalar({ type: "string", contentEncoding: "base64" }, "bytes in base64", base64Of),
};

function integer(bits: 32 | 64, sign: "signed" | "unsigned"): ZodType {
  const least = sign === "signed" ? -(1n << BigInt(bits - 1)) : 0n;
  const most = least + (1n << BigInt(bits)) - 1n;
  const inRange = (value: unknown, write: (exact: bigint) => unknown): unknown => {
    const exact = exactIntegerOf(value);
    return exact !== undefined && exact >= least && exact <= most ? write(exact) : undefined;
  };
  const expected = `an integer from ${least} to ${most}`;
  if (bits === 32) {
    const advertised = { type: "integer", minimum: Number(least), maximum: Number(most) };
    return scalar(advertised, expected, (value) => inRange(value, Number));
  }
  const advertised = { type: "string", pattern: sign === "signed" ? "^-?[0-9]+$" : "^[0-9]+$" };
  const schema = scalar(advertised, `${expected}, as a string beyond 2^53`, (value) => inRange(value, String));
  return schema.describe("A 64-bit integer, as a string.");
}

/** `"1.5e3"` is an integer too. It never passes through a double, which would round it. */
function exactIntegerOf(value: unknown): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : undefined;
  const parts = typeof value === "string" && value.length <= LONGEST_INTEGER ? DECIMAL.exec(value) : null;
  if (!parts) return undefined;
  const [, whole, fraction = "", exponent = "0"] = parts;
  const shift = Number(exponent) - fraction.length;
  if (Math.abs(shift) > LONGEST_INTEGER) return undefined;
  const [digits, scale] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
  if (shift >= 0) return digits * scale;
  return digits % scale === 0n ? digits / scale : undefined;
}

/** `narrow` only tests the range. A script that is sent 0.1 gets 0.1, and not the nearest `float`. */
function floating(expected: string, narrow: (number: number) => number): ZodType {
  const advertised = { anyOf: [{ type: "number" }, { type: "string", enum: NOT_FINITE }] };
  return scalar(advertised, `${expected}, "NaN", "Infinity" or "-Infinity"`, (value) => {
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value === "string" && NOT_FINITE.includes(value)) return value;
    const number = typeof value === "string" && DECIMAL.test(value) ? Number(value) : value;
    return typeof number === "number" && Number.isFinite(narrow(number)) ? number : undefined;
  });
}

function base64Of(value: unknown): string | undefined {
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) return bytesOf(value).toBase64();
  // `atob` skips spaces, and would take a sentence for base64.
  if (typeof value !== "string" || /\s/.test(value)) return undefined;
  try {
    return btoa(atob(value.replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    return undefined;
  }
}
