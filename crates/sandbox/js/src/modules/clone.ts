type Copies = Map<unknown, unknown>;
type ViewConstructor = new (buffer: ArrayBufferLike, offset: number, length: number) => ArrayBufferView;

const STANDARD_ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

export function structuredClone(value: unknown, options?: { transfer?: Iterable<ArrayBuffer> }): unknown {
  const copy = clone(value, new Map());
  for (const buffer of options?.transfer ?? []) buffer.transfer(0);
  return copy;
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === "function" || typeof value === "symbol") refuse(`a ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);

  // The copy is registered before it is filled, so that a cycle leads back to it.
  const copy = emptyCopy(value, copies);
  copies.set(value, copy);
  if (value instanceof Map && copy instanceof Map) {
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  } else if (value instanceof Set && copy instanceof Set) {
    for (const item of value) copy.add(clone(item, copies));
  } else if (value instanceof Error) {
    if (Object.hasOwn(value, "cause")) define(copy, "cause", clone(value.cause, copies), false);
    define(copy, "stack", value.stack, false);
  } else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
    for (const [key, item] of Object.entries(value)) define(copy, key, clone(item, copies), true);
  }
  return copy;
}

function emptyCopy(value: object, copies: Copies): object {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  if (Object.getPrototypeOf(value) === Object.prototype) return {};
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof DOMException) return new DOMException(value.message, value.name);
  if (value instanceof Error) {
    const Standard = STANDARD_ERRORS.find(({ name }) => name === value.name) ?? Error;
    return new Standard(value.message);
  }
  if ([Boolean, Number, String, BigInt].some((box) => value instanceof box)) return Object(value.valueOf());

  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, kind) as ViewConstructor;
    const length = "length" in value ? Number(value.length) : value.byteLength;
    return new View(clone(value.buffer, copies) as ArrayBuffer, value.byteOffset, length);
  }
  return kind === "Object" ? {} : refuse(`a ${kind}`);
}

/** Assignment would not do: the key may be `__proto__`. */
function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned`, "DataCloneError");
}
