import host from "toolwright:host";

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

const LARGEST_EXACT_INTEGER = 2 ** 53;
const LONGEST_PATH = 12;

/** Stands for the levels of a request that a value will be put in. */
const ENVELOPE = {};

const quote = JSON.stringify;
const { longestOutput } = host;

/** Like `JSON.stringify`, but where that would change or drop a value this throws. It drops `undefined` properties. */
export function encode(value: unknown): string {
  return encodeValue(value, [], false);
}

/** As `encode`, but an `undefined` property is not JSON either. */
export function encodeStrictly(value: unknown): string {
  return encodeValue(value, [], true);
}

/** As `encode`, for a value that is sent up to three levels down in another. */
export function encodePart(value: unknown): string {
  return encodeValue(value, [ENVELOPE, ENVELOPE, ENVELOPE], false);
}

/** "a Date", "an array", "undefined". */
export function kindOf(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  const name = typeof value === "object" && !isPlain(value) ? className(value) : typeof value;
  return `${/^[aeio]/i.test(name) ? "an" : "a"} ${name === "Array" ? "array" : name}`;
}

function encodeValue(value: unknown, ancestors: object[], isStrict: boolean): string {
  switch (typeof value) {
    case "string":
      if (value.isWellFormed()) return quote(value);
      throw new NotJson("has a lone surrogate", "a string was cut within a character: slice `[...text]` instead");
    case "number":
      if (!Number.isFinite(value)) throw new NotJson(`is ${value}`, "use a finite number, or null");
      // Written as an integer it would pass for an exact one.
      return Math.abs(value) > LARGEST_EXACT_INTEGER ? value.toExponential() : `${value}`;
    case "boolean":
      return value ? "true" : "false";
    case "object":
      return value === null ? "null" : encodeContainer(value, ancestors, isStrict);
    case "bigint":
      throw new NotJson("is a BigInt", "use `String(value)`, or `Number(value)` if it is small");
    default:
      throw new NotJson(`is ${kindOf(value)}`, "leave it out, or use null");
  }
}

function encodeContainer(container: object, ancestors: object[], isStrict: boolean): string {
  const isArray = Array.isArray(container);
  if (!isArray && !isPlain(container)) {
    const hint = HINTS_BY_CLASS.get(className(container)) ?? "copy what you need into a plain object or array";
    throw new NotJson(`is ${kindOf(container)}`, hint);
  }
  if (ancestors.includes(container)) throw new NotJson("contains itself", "refer to it by an id instead");
  if (ancestors.push(container) > host.deepestValue) {
    const deepest = host.deepestValue - (ancestors.lastIndexOf(ENVELOPE) + 1);
    throw new NotJson(`is nested more than ${deepest} deep`, "flatten it");
  }

  const keys = isArray ? undefined : Object.keys(container);
  const count = (keys ?? (container as unknown[])).length;
  let text = "";
  for (let index = 0; index < count; index++) {
    const key = keys ? keys[index]! : index;
    const item = (container as Record<string | number, unknown>)[key];
    if (keys && item === undefined && !isStrict) continue;
    try {
      if (text !== "") text += ",";
      if (keys) text += `${encodeValue(key, ancestors, isStrict)}:`;
      text += encodeValue(item, ancestors, isStrict);
    } catch (error) {
      if (error instanceof NotJson) error.path.unshift(`${key}`.toWellFormed());
      throw error;
    }
    // A small value that shares its parts can be enormous as text.
    if (text.length > longestOutput) host.checkOutputLength(text.length);
  }
  ancestors.pop();
  return isArray ? `[${text}]` : `{${text}}`;
}

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function className(value: object): string {
  return value.constructor?.name || "class instance";
}
