import host from "toolwright:host";

/** Rust's `Result`, as JSON. */
export type HostResult = { Ok: unknown } | { Err: HostError };

export interface HostError {
  code: string;
  message: string;
  retryable?: boolean;
  hint?: string;
  /** The host call that was answered with it, unless the prelude made it up. */
  call?: number;
}

const waiting = new Map<number, (result: HostResult) => void>();

/** Asks the host for something. The request leaves the worker once the script has nothing left to run. */
export function request(kind: string, json: string, onResult: (result: HostResult) => void): number {
  const id = host.request(kind, json);
  waiting.set(id, onResult);
  return id;
}

export function cancel(id: number): void {
  if (waiting.delete(id)) host.cancel(id);
}

export function cancelAll(): void {
  if (waiting.size === 0) return;
  // What waits for them never goes on, and a later call could come to wait for that.
  host.retire();
  for (const id of waiting.keys()) cancel(id);
}

export function deliver(id: number, result: HostResult): void {
  const onResult = waiting.get(id);
  waiting.delete(id);
  onResult?.("Err" in result ? { Err: { ...result.Err, call: id } } : result);
}
