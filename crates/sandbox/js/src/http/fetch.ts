import host from "toolwright:host";
import { wellFormed } from "../text.ts";
import { extractBody, toWire, type WireBody } from "./body.ts";
import { Headers } from "./headers.ts";
import { received, type Response, type WireResponse } from "./response.ts";

export interface FetchOptions {
  method?: unknown;
  headers?: object;
  body?: unknown;
  redirect?: string;
  signal?: AbortSignal | null;
}

/** Mirrors `HttpRequest` in the model. */
export interface WireRequest extends WireBody {
  method: string;
  url: string;
  headers: Record<string, string>;
  redirect: string;
}

/** Takes the request to `host`, which is written as a grant would have it. */
type Send = (request: WireRequest, host: string, signal: AbortSignal | undefined) => Promise<WireResponse>;

const REDIRECT_MODES = ["follow", "manual", "error"];

/** `fetch`, but for the way to the host. */
export async function fetchThrough(send: Send, input: unknown, options?: FetchOptions | null): Promise<Response> {
  const { method = "GET", headers: given, body = null, redirect = "follow", signal } = options ?? {};
  const url = host.parseUrl(wellFormed(input), undefined);
  if (!url) throw new TypeError(`${JSON.stringify(String(input))} is not a whole URL, such as https://example.com/a`);
  if (!REDIRECT_MODES.includes(redirect)) throw new TypeError(`\`redirect\` is one of ${REDIRECT_MODES.join(", ")}`);
  if (signal && !(signal instanceof AbortSignal)) throw new TypeError("`signal` is not an AbortSignal");

  const target = { method: wellFormed(method).toUpperCase(), url: url.href.split("#", 1)[0]! };
  const headers = new Headers(given);
  const content = body === null ? {} : toWire(extractBody(sendable(body, target.method), headers));
  signal?.throwIfAborted();
  const request = { ...target, headers: Object.fromEntries(headers), ...content, redirect };
  return received(await send(request, url.host, signal ?? undefined), target);
}

function sendable(body: unknown, method: string): unknown {
  if (method === "GET" || method === "HEAD") {
    throw new TypeError(`a ${method} request cannot have a body: add \`method: "POST"\``);
  }
  // The standard would send "[object Object]", which nobody means.
  if (Array.isArray(body) || Object.getPrototypeOf(body) === Object.prototype) {
    throw new TypeError("a body is a string, bytes or URLSearchParams: write `JSON.stringify(value)`");
  }
  return body;
}
