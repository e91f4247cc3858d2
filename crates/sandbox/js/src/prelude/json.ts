import host, { type Doubt } from "toolwright:host";

/** Says where a value stops being JSON, and why. */
export class NotJson {
  readonly path: string[] = [];
  readonly problem: string;
  readonly hint: string;

  constructor(problem: string, hint: string) {
    this.problem = problem;
    this.hint = hint;
  }

  /** "`items.0.when` is a Date". */
  describe(): string {
    return `${this.path.length > 0 ? `\`${this.path.slice(0, LONGEST_PATH).join(".")}\`` : "it"} ${this.problem}`;
  }
}

const HINTS_BY_CLASS = new Map([
  ["Date", "call `.toISOString()` on it"],
  ["Map", "use `Object.fromEntries(map)`"],
  ["Set", "use `[...set]`"],
  ["Promise", "`await` it, or `await Promise.all(...)` for a list of them"],
  ["URL", "use its `.href`"],
]);

const LONGEST_PATH = 12;

/** The levels of a request that a value will be put in. */
const ENVELOPE = 3;

/** Like `JSON.stringify`, but where that would change or drop a value this throws. It drops `undefined` properties. */
export function encode(value: unknown): string {
  return host.encode(value, false, host.deepestValue, judge);
}

/** As `encode`, but an `undefined` property is not JSON either. */
export function encodeStrictly(value: unknown): string {
  return host.encode(value, true, host.deepestValue, judge);
}

/** As `encode`, for a value that is sent some levels down in another. */
export function encodePart(value: unknown): string {
  return host.encode(value, false, host.deepestValue - ENVELOPE, judge);
}

/** "a Date", "an array", "undefined". */
export function kindOf(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  const name = typeof value === "object" && !isPlain(value) ? className(value) : typeof value;
  return `${/^[aeio]/i.test(name) ? "an" : "a"} ${name === "Array" ? "array" : name}`;
}

/** Of what the encoder has doubts about, only a proxy can be JSON. */
function judge(value: unknown, path: string[], doubt: Doubt): boolean {
  const isProxy = doubt === "kind" && typeof value === "object" && (Array.isArray(value) || isPlain(value!));
  if (isProxy) return Array.isArray(value);
  const error = refusalOf(value, path.length, doubt);
  error.path.push(...path);
  throw error;
}

function refusalOf(value: unknown, depth: number, doubt: Doubt): NotJson {
  if (doubt === "cycle") return new NotJson("contains itself", "refer to it by an id instead");
  if (doubt === "depth") return new NotJson(`is nested more than ${depth} deep`, "flatten it");
  switch (typeof value) {
    case "string":
      return new NotJson("has a lone surrogate", "a string was cut within a character: slice `[...text]` instead");
    case "number":
      return new NotJson(`is ${value}`, "use a finite number, or null");
    case "bigint":
      return new NotJson("is a BigInt", "use `String(value)`, or `Number(value)` if it is small");
    case "object": {
      const hint = HINTS_BY_CLASS.get(className(value!)) ?? "copy what you need into a plain object or array";
      return new NotJson(`is ${kindOf(value)}`, hint);
    }
    default:
      return new NotJson(`is ${kindOf(value)}`, "leave it out, or use null");
  }
}

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function className(value: object): string {
  return value.constructor?.name || "class instance";
}
