interface AbortEvent {
  type: "abort";
  target: AbortSignal;
  currentTarget: AbortSignal;
}

type Listener = ((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void };

/** Only this module can make a signal, by passing this, and only it can abort one. */
const PERMIT = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortController {
  readonly #signal = new AbortSignal(PERMIT);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}

export class AbortSignal {
  onabort: Listener | null = null;
  #reason: unknown;
  readonly #listeners = new Set<Listener>();

  constructor(permit: symbol) {
    if (permit !== PERMIT) throw new TypeError("Illegal constructor: use new AbortController().signal");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    abort(signal, reason);
    return signal;
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    const reason = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    setTimeout(() => abort(signal, reason), delay);
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.aborted) return;
      signal.#reason = reason;
      if (signal.onabort) signal.#notify(signal.onabort);
      signal.#listeners.forEach((listener) => signal.#notify(listener));
      signal.#listeners.clear();
    };
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  addEventListener(type: string, listener: Listener | null, options?: { signal?: AbortSignal }): void {
    if (type !== "abort" || !listener || this.aborted || options?.signal?.aborted) return;
    this.#listeners.add(listener);
    options?.signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }

  #notify(listener: Listener): void {
    const event: AbortEvent = { type: "abort", target: this, currentTarget: this };
    try {
      if (typeof listener === "function") listener.call(this, event);
      else listener.handleEvent(event);
    } catch (error) {
      // The other listeners still run. The error is uncaught, and not the fault of whoever aborted.
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}
