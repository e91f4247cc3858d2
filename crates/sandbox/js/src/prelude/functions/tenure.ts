import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";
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
  readonly #writes = new Map<Promise<unknown>, Operation>();
  readonly #droppable = new Map<number, (reason: unknown) => void>();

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
  async hold<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    let result: Result | undefined;
    try {
      result = await new Promise<Result>((resolve, reject) => {
        onUncaught = reject;
        Promise.resolve(work()).then(resolve, reject);
      });
      if (this.isAsking) {
        throw new LoomError("STEP_INTERACTION_INVALID", "the Code returned with a question open: `await` the answer");
      }
    } catch (error) {
      if (!this.#failure || chainOf(error).includes(this.#failure.error)) this.#failure = { error };
    }

    onUncaught = (error) => (this.#failure ??= { error });
    this.#revoke();
    // The State's schema may itself wait for a timer.
    if (this.#writes.size > 0) await this.#finish("stateWrite");
    dropTimers();
    if (this.#writes.size > 0) await this.#finish("hostWrite");
    onUncaught = undefined;

    if (this.#failure) throw this.#failure.error;
    return result as Result;
  }

  check(): void {
    if (this.#isOver) throw ownershipLost();
  }

  /** Every asynchronous method of `access` goes through here. */
  async perform<Result>(
    operation: Operation,
    begin: () => Promise<Result>,
    { mayBeCaught = false } = {},
  ): Promise<Result> {
    this.check();
    // By the time that it fails, the author's frames are gone.
    const site = new Error();
    let underWay: Promise<Result> | undefined;
    try {
      underWay = begin();
      if (operation !== "droppable") this.#writes.set(underWay, operation);
      return await underWay;
    } catch (error) {
      if (error instanceof Error) Reflect.set(error, "stack", site.stack);
      // A function that has settled can no longer make up for a write that failed.
      const isForgiven = this.#isOver ? operation === "droppable" : mayBeCaught || this.#forgivesFailures;
      if (!isForgiven) this.#failure ??= { error };
      if (operation !== "droppable") noteFailedWrite(error);
      throw error;
    } finally {
      if (underWay) this.#writes.delete(underWay);
    }
  }

  callHost({ kind, json, operation, toError, signal }: HostCall): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = request(kind, json, (result) => {
        this.#droppable.delete(id);
        if ("Ok" in result) resolve(result.Ok);
        else reject(toError(result.Err));
      });
      if (operation === "droppable") this.#droppable.set(id, reject);
      signal?.addEventListener("abort", () => this.#drop(id, signal.reason));
    });
  }

  #revoke(): void {
    this.#isOver = true;
    for (const id of this.#droppable.keys()) this.#drop(id, ownershipLost());
    this.#controller?.abort();
  }

  #drop(id: number, reason: unknown): void {
    const reject = this.#droppable.get(id);
    if (!reject) return;
    this.#droppable.delete(id);
    cancel(id);
    reject(reason);
  }

  #finish(wanted: Operation): Promise<unknown> {
    return Promise.allSettled([...this.#writes].flatMap(([write, operation]) => (operation === wanted ? [write] : [])));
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
