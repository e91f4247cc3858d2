import host from "toolwright:host";

/** Rust's `Result`, as JSON. */
export type HostResult = { Ok: unknown } | { Err: HostError };

export interface HostError {
  code: string;
  message: string;
  retryable?: boolean;
  hint?: string;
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

export function deliver(id: number, result: HostResult): void {
  const onResult = waiting.get(id);
  waiting.delete(id);
  onResult?.(result);
}
