// A rejection that nothing awaits is ignored, except that of a write: its function would seem to have saved something.

const failedWrites = new WeakSet<object>();
const unheard = new Map<Promise<unknown>, unknown>();

export function noteFailedWrite(error: unknown): void {
  if (error instanceof Error) failedWrites.add(error);
}

/** The engine calls this when a promise is rejected with no handler, and again if it then gets one. */
export function trackRejection(promise: Promise<unknown>, reason: unknown, isHandled: boolean): void {
  if (isHandled) unheard.delete(promise);
  else if (failedWrites.has(reason as object)) unheard.set(promise, reason);
}

/** For when a call has settled and has nothing left to run. */
export function concludeRejections(hasReturned: boolean): void {
  if (unheard.size === 0) return;
  const [first] = unheard.values();
  unheard.clear();
  if (hasReturned) throw first;
}
