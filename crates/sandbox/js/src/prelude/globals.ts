import host from "toolwright:host";
import { console } from "./console.ts";
import { createDate } from "./date.ts";
import { fetch } from "./fetch.ts";
import { defineLazily, type LazyModules } from "./lazy.ts";
import { clearTimeout, setTimeout } from "./timers.ts";

/** These would show a script when garbage is collected, or what time it really is, and a replay would differ. */
const UNREPEATABLE = ["WeakRef", "FinalizationRegistry", "performance"];

/** Zod's frames count too, and there can be many of them above the author's. */
const STACK_FRAMES = 64;

export function installGlobals(): void {
  for (const name of UNREPEATABLE) Reflect.deleteProperty(globalThis, name);
  Object.assign(globalThis, { console, setTimeout, clearTimeout, fetch, Date: createDate() });
  Object.assign(Error, { stackTraceLimit: STACK_FRAMES });
  Math.random = host.random;

  defineGlobals("abort", "AbortController", "AbortSignal");
  defineGlobals("clone", "structuredClone");
  defineGlobals("crypto", "crypto");
  defineGlobals("encoding", "TextEncoder", "TextDecoder");
  defineGlobals("http", "Headers", "Response");
  defineGlobals("url", "URL", "URLSearchParams");

  // The engine's own versions of these ignore their arguments.
  defineLazily(String.prototype, "localeCompare", "locale", "localeCompare");
  defineLazily(String.prototype, "toLocaleLowerCase", "locale", "toLocaleLowerCase");
  defineLazily(String.prototype, "toLocaleUpperCase", "locale", "toLocaleUpperCase");
  defineLazily(Number.prototype, "toLocaleString", "locale", "formatNumber");
  defineLazily(BigInt.prototype, "toLocaleString", "locale", "formatNumber");
  defineLazily(Array.prototype, "toLocaleString", "locale", "formatList");
  defineLazily(Object.getPrototypeOf(Uint8Array.prototype), "toLocaleString", "locale", "formatList");
  defineLazily(Date.prototype, "toLocaleString", "locale", "formatDateAndTime");
  defineLazily(Date.prototype, "toLocaleDateString", "locale", "formatDate");
  defineLazily(Date.prototype, "toLocaleTimeString", "locale", "formatTime");
}

function defineGlobals<Name extends keyof LazyModules>(
  module: Name,
  ...names: (keyof LazyModules[Name] & string)[]
): void {
  for (const name of names) defineLazily(globalThis, name, module, name);
}
