import { bytesOf } from "../bytes.ts";
import { wellFormed } from "../text.ts";
import type { Headers } from "./headers.ts";

/** Text stays text for as long as it can, since most bodies are never wanted as bytes. */
export type Body = string | Uint8Array<ArrayBuffer>;

/** A body as it travels to and from the host. */
export interface WireBody {
  body?: string;
  isBase64?: boolean;
}

/** A copy of what a script has given as a body. Its type goes into `headers`, unless they have one. */
export function extractBody(source: unknown, headers: Headers): Body {
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return bytesOf(source).slice();
  const isForm = typeof source === "object" && source instanceof URLSearchParams;
  const type = isForm ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return wellFormed(source);
}

export function toWire(body: Body): WireBody {
  if (typeof body === "string") return { body };
  try {
    return { body: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(body) };
  } catch {
    return { body: body.toBase64(), isBase64: true };
  }
}

export function fromWire({ body = "", isBase64 }: WireBody): Body {
  return isBase64 ? Uint8Array.fromBase64(body) : body;
}
