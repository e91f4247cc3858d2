// The part of `node:util` that there is: Node's own idea of deep equality.
import { bytesOf } from "../bytes.ts";

export function isDeepStrictEqual(left: unknown, right: unknown): boolean {
  return new Comparison().equal(left, right);
}

export default { isDeepStrictEqual };

const { propertyIsEnumerable, toString } = Object.prototype;

const BOXES: Function[] = [Number, String, Boolean, BigInt, Symbol];

/** An error has these whether or not they are enumerable. */
const ERROR_FIELDS = ["message", "name", "cause", "errors"];

class Comparison {
  /** The objects that are being compared, on either side. */
  readonly #open = new Set<object>();

  equal(left: unknown, right: unknown): boolean {
    if (Object.is(left, right)) return true;
    if (!isObject(left) || !isObject(right) || Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) {
      return false;
    }
    const tag = toString.call(left);
    if (tag !== toString.call(right)) return false;

    // Both sides have come round a cycle, and any difference will be found where they entered it.
    if (this.#open.has(left) && this.#open.has(right)) return true;
    this.#open.add(left).add(right);
    const isEqual = (tag === "[object Object]" || this.#contents(left, right)) && this.#properties(left, right);
    this.#open.delete(left);
    this.#open.delete(right);
    return isEqual;
  }

  #properties(left: object, right: object): boolean {
    const keys = enumerableKeys(left);
    return (
      keys.length === enumerableKeys(right).length &&
      keys.every((key) => propertyIsEnumerable.call(right, key) && this.#field(left, right, key))
    );
  }

  #field(left: object, right: object, key: PropertyKey): boolean {
    return this.equal(Reflect.get(left, key), Reflect.get(right, key));
  }

  /** What a built-in object holds besides its enumerable properties. The two have the same prototype. */
  #contents(left: object, right: object): boolean {
    const fields = (...keys: string[]): boolean => keys.every((key) => this.#field(left, right, key));
    if (Array.isArray(left)) return fields("length");
    if (left instanceof Date) return left.getTime() === (right as Date).getTime();
    if (left instanceof RegExp) return fields("source", "flags", "lastIndex");
    if (left instanceof Error) return fields(...ERROR_FIELDS.filter((key) => !propertyIsEnumerable.call(left, key)));
    if (left instanceof Set || left instanceof Map) return this.#members(left, right as typeof left);
    if (ArrayBuffer.isView(left) || left instanceof ArrayBuffer || left instanceof SharedArrayBuffer) {
      const [ours, theirs] = [bytesOf(left), bytesOf(right)];
      return ours.length === theirs.length && ours.every((byte, at) => byte === theirs[at]);
    }
    const box = BOXES.find((candidate) => left instanceof candidate);
    if (box) return Object.is(box.prototype.valueOf.call(left), box.prototype.valueOf.call(right));
    return !(left instanceof URL) || fields("href");
  }

  /** A key that is an object is matched with any equal one that is still unmatched. */
  #members(left: Set<unknown> | Map<unknown, unknown>, right: typeof left): boolean {
    if (left.size !== right.size) return false;
    const unmatched = new Set([...right.entries()].filter(([key]) => isObject(key)));
    return [...left.entries()].every(([key, value]) => {
      if (!isObject(key)) return right.has(key) && (right instanceof Set || this.equal(value, right.get(key)));
      for (const entry of unmatched) {
        const isMatch = this.equal(key, entry[0]) && (right instanceof Set || this.equal(value, entry[1]));
        if (isMatch) return unmatched.delete(entry);
      }
      return false;
    });
  }
}

function enumerableKeys(object: object): PropertyKey[] {
  const symbols = Object.getOwnPropertySymbols(object).filter((key) => propertyIsEnumerable.call(object, key));
  return [...Object.keys(object), ...symbols];
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
