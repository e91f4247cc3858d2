import host from "toolwright:host";
import { cancel, request } from "./host-calls.ts";

/** Host calls are numbered anew in each call, but a script may keep a timer's handle from one call to the next. */
const hostCallsByHandle = new Map<number, number>();
let lastHandle = 0;

export function setTimeout(callback: unknown, delay?: unknown, ...values: unknown[]): number {
  if (typeof callback !== "function") throw new TypeError("setTimeout takes a function");
  const handle = ++lastHandle;
  const delayMs = Math.min(Math.max(Math.trunc(Number(delay)) || 0, 0), Number.MAX_SAFE_INTEGER);
  const id = request("timer", JSON.stringify({ delayMs }), () => {
    hostCallsByHandle.delete(handle);
    callback(...values);
  });
  hostCallsByHandle.set(handle, id);
  return handle;
}

export function clearTimeout(handle: number): void {
  const id = hostCallsByHandle.get(handle);
  hostCallsByHandle.delete(handle);
  if (id !== undefined) cancel(id);
}

export function dropTimers(): void {
  if (hostCallsByHandle.size === 0) return;
  // What waits for them never goes on, and a later call could come to wait for that.
  host.retire();
  for (const handle of hostCallsByHandle.keys()) clearTimeout(handle);
}
