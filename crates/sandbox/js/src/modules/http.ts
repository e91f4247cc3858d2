import { bytesOf } from "../bytes.ts";
import { pairsOf } from "../pairs.ts";

interface ResponseOptions {
  status?: number;
  statusText?: string;
  headers?: object;
}

const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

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

/** A response whose body is in memory. There are no streams. */
export class Response {
  readonly type: string = "default";
  readonly url: string = "";
  readonly redirected: boolean = false;
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  readonly #body: Uint8Array<ArrayBuffer> | null = null;
  #bodyUsed = false;

  constructor(body: unknown = null, { status = 200, statusText = "", headers }: ResponseOptions = {}) {
    this.status = Math.trunc(status);
    this.statusText = String(statusText);
    this.headers = new Headers(headers);
    if (!(this.status >= 200 && this.status <= 599)) throw new RangeError("a status is from 200 to 599");
    if (body === null) return;
    if (STATUSES_WITHOUT_BODY.has(this.status)) throw new TypeError(`a response of status ${status} has no body`);
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
      this.#body = bytesOf(body).slice();
      return;
    }
    this.#body = new TextEncoder().encode(String(body));
    const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
    if (!this.headers.has("content-type")) this.headers.set("content-type", `${type};charset=UTF-8`);
  }

  static json(value: unknown, options: ResponseOptions = {}): Response {
    const text: string | undefined = JSON.stringify(value);
    if (text === undefined) throw new TypeError("the value is not JSON");
    const headers = new Headers(options.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { ...options, headers });
  }

  static redirect(url: string, status = 302): Response {
    if (!REDIRECT_STATUSES.has(status)) throw new RangeError(`${status} is not the status of a redirect`);
    return new Response(null, { status, headers: { location: new URL(url).href } });
  }

  get ok(): boolean {
    return this.status < 300;
  }

  get bodyUsed(): boolean {
    return this.#bodyUsed;
  }

  get [Symbol.toStringTag](): string {
    return "Response";
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    this.#refuseIfUsed();
    this.#bodyUsed = this.#body !== null;
    return this.#body ?? new Uint8Array();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  clone(): Response {
    this.#refuseIfUsed();
    return new Response(this.#body, this);
  }

  #refuseIfUsed(): void {
    if (this.#bodyUsed) throw new TypeError("the body has already been read");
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
