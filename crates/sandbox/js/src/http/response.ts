import host from "toolwright:host";
import { type Body, extractBody, fromWire, type WireBody } from "./body.ts";
import { Headers } from "./headers.ts";

interface ResponseOptions {
  status?: number;
  statusText?: string;
  headers?: object;
}

/** Mirrors `HttpResponse` in the model. */
export interface WireResponse extends WireBody {
  status: number;
  statusText?: string;
  headers?: [string, string][];
  redirectedTo?: string;
}

type Head = Pick<Response, "type" | "url" | "redirected" | "status" | "statusText" | "headers">;

const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** Makes what the constructor would not: a server may send any status. */
let assemble: (head: Head, body: Body | null) => Response;

/** A response whose body is in memory. There are no streams. */
export class Response {
  readonly type: string = "default";
  readonly url: string = "";
  readonly redirected: boolean = false;
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  #body: Body | null = null;
  #bodyUsed = false;

  constructor(body: unknown = null, { status = 200, statusText = "", headers }: ResponseOptions = {}) {
    this.status = Math.trunc(status);
    this.statusText = String(statusText);
    this.headers = new Headers(headers);
    if (!(this.status >= 200 && this.status <= 599)) throw new RangeError("a status is from 200 to 599");
    if (body === null) return;
    if (STATUSES_WITHOUT_BODY.has(this.status)) throw new TypeError(`a response of status ${status} has no body`);
    this.#body = extractBody(body, this.headers);
  }

  static {
    assemble = ({ type, url, redirected, status, statusText, headers }, body) => {
      const response = Object.assign(new Response(), { type, url, redirected, status, statusText, headers });
      response.#body = body;
      return response;
    };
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
    return this.status >= 200 && this.status < 300;
  }

  get bodyUsed(): boolean {
    return this.#bodyUsed;
  }

  get [Symbol.toStringTag](): string {
    return "Response";
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    const body = this.#take();
    return typeof body === "string" ? host.encodeUtf8(body) : body.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return decode(this.#take());
  }

  async json(): Promise<unknown> {
    const text = decode(this.#take());
    try {
      return JSON.parse(text);
    } catch (error) {
      // An error page is the usual cause, and the parser's words alone would not show that.
      if (error instanceof SyntaxError) error.message = `the body (HTTP ${this.status}) is not JSON: ${error.message}`;
      throw error;
    }
  }

  clone(): Response {
    this.#refuseIfUsed();
    return assemble({ ...this, headers: new Headers(this.headers) }, this.#body);
  }

  #take(): Body {
    this.#refuseIfUsed();
    this.#bodyUsed = this.#body !== null;
    return this.#body ?? "";
  }

  #refuseIfUsed(): void {
    if (this.#bodyUsed) throw new TypeError("the body has already been read");
  }
}

export function received(wire: WireResponse, { method, url }: { method: string; url: string }): Response {
  const { status, statusText = "", redirectedTo } = wire;
  const whence = { type: "basic", url: redirectedTo ?? url, redirected: redirectedTo !== undefined };
  const body = method === "HEAD" || STATUSES_WITHOUT_BODY.has(status) ? null : fromWire(wire);
  return assemble({ ...whence, status, statusText, headers: new Headers(wire.headers) }, body);
}

function decode(body: Body): string {
  if (typeof body !== "string") return new TextDecoder().decode(body);
  return body.startsWith("\uFEFF") ? body.slice(1) : body;
}
