import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";
import type { Eventual } from "../eventual.ts";
import { asCapabilityError, asLoomError, chainOf } from "../failure.ts";
import { cancel, type HostError, request } from "../host-calls.ts";
import { encodeStrictly, NotJson } from "../json.ts";
import { lazy } from "../lazy.ts";
import { dropTimers } from "../timers.ts";
import { noteFailedWrite } from "./rejections.ts";

/** What becomes of an operation that is under way when its function settles: only the first kind is dropped. */
export type Operation = "droppable" | "stateWrite" | "hostWrite";

export interface HostCall {
  kind: string;
  json: string;
  operation: Operation;
  toError(source: HostError): Error;
  /** Drops the call when it aborts. */
  signal?: AbortSignal;
}

interface Leniency {
  mayBeCaught: boolean;
}

let onUncaught: ((thrown: unknown) => void) | undefined;

/** Takes what a timer or a microtask threw. It ends a function as its own throw would, so that no write is lost. */
export function interrupt(thrown: unknown): void {
  if (!onUncaught) throw thrown;
  // The function itself may still be suspended, and a later call could wake it.
  host.retire();
  onUncaught(thrown);
}

/** A host call of the prelude's own, for which no function holds a capability. */
export function askHost(kind: string, json: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    request(kind, json, (result) => ("Ok" in result ? resolve(result.Ok) : reject(asCapabilityError(result.Err))));
  });
}

/** The time for which one function holds its capabilities. */
export class Tenure {
  isAsking = false;
  #isOver = false;
  #controller: InstanceType<typeof import("toolwright:abort").AbortController> | undefined;
  /** It fails the function even if that returns. */
  #failure: { error: unknown } | undefined;
  readonly #forgivesFailures: boolean;
  #writes: Map<Promise<unknown>, Operation> | undefined;
  #droppable: Map<number, (reason: unknown) => void> | undefined;

  /** Code and scripts may catch a capability's error and carry on. A package's Tool may do so only with some. */
  constructor({ forgivesFailures }: { forgivesFailures: boolean }) {
    this.#forgivesFailures = forgivesFailures;
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  get signal(): AbortSignal {
    this.#controller ??= new (lazy("abort").AbortController)();
    if (this.#isOver) this.#controller.abort();
    return this.#controller.signal as unknown as AbortSignal;
  }

  /** Runs the function, revokes its access, and sees its writes through. */
  hold(work: () => unknown): Eventual<unknown> {
    let result: unknown, isThenable: boolean;
    try {
      result = work();
      isThenable = typeof (result as PromiseLike<unknown> | undefined)?.then === "function";
    } catch (error) {
      return this.#threw(error);
    }
    if (!isThenable) return this.#returned(result);
    return new Promise((resolve, reject) => {
      onUncaught = reject;
      Promise.resolve(result).then(resolve, reject);
    }).then(
      (value) => this.#returned(value),
      (error: unknown) => this.#threw(error),
    );
  }

  check(): void {
    if (this.#isOver) throw ownershipLost();
  }

  /** Every asynchronous method of `access` goes through here. */
  perform<Result>(operation: Operation, begin: () => Eventual<Result>, options?: Leniency): Promise<Result> {
    if (this.#isOver) {
      const refusal = ownershipLost();
      if (operation !== "droppable") noteFailedWrite(refusal);
      return Promise.reject(refusal);
    }
    let underWay: Eventual<Result>;
    try {
      underWay = begin();
    } catch (error) {
      underWay = Promise.reject(error);
    }
    return underWay instanceof Promise ? this.#follow(operation, underWay, options) : Promise.resolve(underWay);
  }

  callHost({ kind, json, operation, toError, signal }: HostCall): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = request(kind, json, (result) => {
        this.#droppable?.delete(id);
        if ("Ok" in result) resolve(result.Ok);
        else reject(toError(result.Err));
      });
      if (operation === "droppable") (this.#droppable ??= new Map()).set(id, reject);
      signal?.addEventListener("abort", () => this.#drop(id, signal.reason));
    });
  }

  #follow<Result>(operation: Operation, underWay: Promise<Result>, options: Leniency | undefined): Promise<Result> {
    // By the time that it fails, the author's frames are gone.
    const site = new Error();
    if (operation !== "droppable") (this.#writes ??= new Map()).set(underWay, operation);
    return underWay.then(
      (result) => (this.#writes?.delete(underWay), result),
      (error: unknown) => {
        this.#writes?.delete(underWay);
        if (error instanceof Error) Reflect.set(error, "stack", site.stack);
        // A function that has settled can no longer make up for a write that failed.
        const isForgiven = this.#isOver ? operation === "droppable" : options?.mayBeCaught || this.#forgivesFailures;
        if (!isForgiven) this.#failure ??= { error };
        if (operation !== "droppable") noteFailedWrite(error);
        throw error;
      },
    );
  }

  #returned(result: unknown): Eventual<unknown> {
    if (!this.isAsking) return this.#end(result);
    const message = "the Code returned with a question open: `await` the answer";
    return this.#threw(new LoomError("STEP_INTERACTION_INVALID", message));
  }

  #threw(error: unknown): Eventual<unknown> {
    if (!this.#failure || chainOf(error).includes(this.#failure.error)) this.#failure = { error };
    return this.#end(undefined);
  }

  #end(result: unknown): Eventual<unknown> {
    this.#isOver = true;
    this.#droppable?.forEach((_, id) => this.#drop(id, ownershipLost()));
    this.#controller?.abort();
    if (this.#writes?.size) return this.#seeWritesThrough().then(() => this.#conclude(result));
    dropTimers();
    return this.#conclude(result);
  }

  async #seeWritesThrough(): Promise<void> {
    onUncaught = (error) => (this.#failure ??= { error });
    // The State's schema may itself wait for a timer.
    await this.#finish("stateWrite");
    dropTimers();
    await this.#finish("hostWrite");
  }

  #conclude(result: unknown): unknown {
    onUncaught = undefined;
    if (this.#failure) throw this.#failure.error;
    return result;
  }

  #drop(id: number, reason: unknown): void {
    const reject = this.#droppable?.get(id);
    if (!reject) return;
    this.#droppable?.delete(id);
    cancel(id);
    reject(reason);
  }

  #finish(wanted: Operation): Promise<unknown> {
    const writes = [...(this.#writes ?? [])].filter(([, operation]) => operation === wanted);
    return Promise.allSettled(writes.map(([write]) => write));
  }
}

/** `value` as JSON, or else an error with `code`. `subject` starts its message. */
export function encodeOr(
  code: string,
  subject: string,
  value: unknown,
  encoder = encodeStrictly,
  toError = asLoomError,
): string {
  try {
    return encoder(value);
  } catch (error) {
    if (!(error instanceof NotJson)) throw new LoomError(code, `${subject} could not be read`, { cause: error });
    throw toError({ code, message: `${subject} is not JSON: ${error.describe()}`, hint: error.hint });
  }
}

function ownershipLost(): Error {
  return new LoomError("EXECUTION_OWNERSHIP_LOST", "this `access` belongs to a function that has ended");
}
