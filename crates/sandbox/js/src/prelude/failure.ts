import { LoomError } from "toolwright:loom-error";
import { ToolError } from "toolwright:sdk";
import type { ZodError } from "toolwright:zod";
import { show } from "./console.ts";
import type { HostError } from "./host-calls.ts";
import { type Issue, listIssues } from "./issues.ts";

/** Mirrors `Cause` in the worker protocol. */
type Cause =
  | { invalidInput: Issue[] }
  | { refused: { code: string; message: string } }
  | { denied: { message: string } }
  | "unapproved"
  | { missing: { message: string } }
  | { failed: { message: string; hint?: string } };

/** What a behaviour's instance holds, as JSON. */
export interface Snapshot {
  state?: string;
  readModel?: string;
}

const MOST_CAUSES = 8;
const LONGEST_MESSAGE = 4_000;

/** What capabilities have failed with. Any error may have a `code`, but only these and a `LoomError` mean it. */
const hostErrors = new WeakMap<object, HostError>();

let takeSnapshot: (() => Snapshot) | undefined;

/** An error of the sandbox's own, which knows how it is to be reported. */
export class Fault extends Error {
  readonly #report: Cause;

  constructor(message: string, report: Cause) {
    super(message);
    this.#report = report;
  }

  get report(): Cause {
    return this.#report;
  }
}

export function failed(message: string, hint?: string): Fault {
  return new Fault(message, { failed: { message, hint } });
}

/** `use` is what the code wrote, and `grant` is what it must add to its `grants`. */
export function denied(use: string, grant: string): Fault {
  const message = `\`${use}\` needs \`grants: { ${grant} }\`, which this code does not hold`;
  return Object.assign(new Fault(message, { denied: { message } }), { code: "GRANT_DENIED", retryable: false });
}

export function missing(what: string): Fault {
  const message = `this revision has no ${what}`;
  return new Fault(message, { missing: { message } });
}

export function asLoomError(source: HostError): Error {
  const error = new LoomError(source.code, source.message, { retryable: source.retryable });
  hostErrors.set(error, source);
  return error;
}

export function asPlainError(source: HostError): Error {
  const error = Object.assign(new Error(source.message), { code: source.code });
  hostErrors.set(error, source);
  return error;
}

export function asCapabilityError(source: HostError): Error {
  return Object.assign(asPlainError(source), { retryable: source.retryable ?? false });
}

/** The Fetch standard has every failure of the network be a `TypeError`. */
export function asNetworkError(source: HostError): Error {
  const { code, message, retryable = false } = source;
  const error = Object.assign(new TypeError(message), { code, retryable });
  hostErrors.set(error, source);
  return error;
}

/** Says how to find out what the call's instance holds, should the call fail. */
export function showOnFailure(snapshot: (() => Snapshot) | undefined): void {
  takeSnapshot = snapshot;
}

/** Mirrors `Circumstances` in the worker protocol. */
export function circumstancesOf(thrown: unknown): string {
  const source = hostErrors.get(thrown as object);
  const capability = source && (source.call === undefined ? { refused: source.code } : { answered: source.call });
  return JSON.stringify({ capability, ...takeSnapshot?.() });
}

/** What was thrown, its cause, and so on. */
export function chainOf(thrown: unknown): unknown[] {
  const chain = [];
  for (let link = thrown; link !== undefined && chain.length < MOST_CAUSES; link = (link as Error)?.cause) {
    chain.push(link);
  }
  return chain;
}

/** The code of each link of the chain that has one. The host decides which of them a failure may keep. */
export function codesOf(thrown: unknown): (string | undefined)[] {
  return chainOf(thrown).map(codeOf);
}

/** Whatever a script threw, as a `Cause` in JSON. */
export function explain(thrown: unknown): string {
  return stringifyReport(causeOf(thrown));
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Fault ? thrown.message : chainOf(thrown).map(summarize).join("; caused by ");
}

/** A script chooses the messages, so they may be of any length and need not be Unicode. */
export function stringifyReport(report: unknown): string {
  return JSON.stringify(report, (_key, value: unknown) => (typeof value === "string" ? clip(value) : value));
}

function causeOf(thrown: unknown): Cause {
  if (thrown instanceof Fault) return thrown.report;
  if (thrown instanceof ToolError) return { refused: { code: String(thrown.code), message: String(thrown.message) } };
  if (!(thrown instanceof Error)) {
    return { failed: { message: `the script threw ${show("%o", thrown)}`, hint: "throw an Error, which has a stack" } };
  }
  return { failed: { message: messageOf(thrown), hint: hostErrors.get(thrown)?.hint } };
}

function codeOf(error: unknown): string | undefined {
  return LoomError.is(error) ? clip(String(error.code)) : hostErrors.get(error as object)?.code;
}

function summarize(error: unknown): string {
  if (!(error instanceof Error)) return show(error);
  const code = codeOf(error);
  if (code !== undefined) return `${code}: ${error.message}`;
  return error.name === "ZodError" && "issues" in error
    ? `ZodError: ${listIssues(error as ZodError)}`
    : Error.prototype.toString.call(error);
}

function clip(text: string): string {
  return (text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text).toWellFormed();
}
