import host from "toolwright:host";

/** Rust's `Result`, as JSON. */
export type HostResult = { Ok: unknown } | { Err: { code: string; message: string } };

const waiting = new Map<number, (result: HostResult) => void>();

/** Asks the host for something. The request leaves the worker once the script has nothing left to run. */
export function request(kind: string, body: unknown, onResult: (result: HostResult) => void): number {
  const id = host.request(JSON.stringify({ kind, request: body }));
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
