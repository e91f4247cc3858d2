import { pairsOf } from "../pairs.ts";

export class Headers {
  readonly #values = new Map<string, string[]>();

  constructor(init: object = {}) {
    for (const [name, value] of pairsOf(init)) this.append(name, value);
  }

  get [Symbol.toStringTag](): string {
    return "Headers";
  }

  get(name: unknown): string | null {
    return this.#values.get(headerName(name))?.join(", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  has(name: unknown): boolean {
    return this.#values.has(headerName(name));
  }

  set(name: unknown, value: unknown): void {
    this.#values.set(headerName(name), [headerValue(value)]);
  }

  append(name: unknown, value: unknown): void {
    const key = headerName(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), headerValue(value)]);
  }

  delete(name: unknown): void {
    this.#values.delete(headerName(name));
  }

  forEach(visit: (value: string, name: string, headers: this) => void, thisArgument?: unknown): void {
    for (const [name, value] of this) visit.call(thisArgument, value, name, this);
  }

  *entries(): Generator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      // A cookie may hold a comma, so cookies are never joined.
      const values = name === "set-cookie" ? this.getSetCookie() : [this.get(name)];
      for (const value of values) if (value !== null) yield [name, value];
    }
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator](): Generator<[string, string]> {
    return this.entries();
  }
}

function headerName(name: unknown): string {
  const text = String(name);
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw new TypeError(`${JSON.stringify(text)} is not a valid header name`);
  return text.toLowerCase();
}

function headerValue(value: unknown): string {
  const text = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
  if (/[\n\r\u0100-\uffff]/.test(text) || text.includes("\0")) {
    throw new TypeError(`${JSON.stringify(text)} is not a valid header value`);
  }
  return text;
}
