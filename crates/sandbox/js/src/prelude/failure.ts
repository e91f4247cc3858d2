import { ToolError } from "toolwright:sdk";
import type { ZodError } from "toolwright:zod";
import { show } from "./console.ts";
import { type Issue, listIssues } from "./issues.ts";

/** Mirrors `Cause` in the worker protocol. */
type Cause =
  | { invalidInput: Issue[] }
  | { refused: { code: string; message: string } }
  | { denied: { message: string } }
  | { failed: { message: string; hint?: string } };

const MOST_CAUSES = 8;
const LONGEST_MESSAGE = 4_000;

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

/** Whatever a script threw, as a `Cause` in JSON. */
export function explain(thrown: unknown): string {
  return stringifyReport(causeOf(thrown));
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
  const chain = [];
  for (let link: unknown = thrown; link !== undefined && chain.length < MOST_CAUSES; link = (link as Error)?.cause) {
    chain.push(summarize(link));
  }
  return { failed: { message: chain.join("; caused by ") } };
}

function summarize(error: unknown): string {
  if (!(error instanceof Error)) return show(error);
  return error.name === "ZodError" && "issues" in error
    ? `ZodError: ${listIssues(error as ZodError)}`
    : Error.prototype.toString.call(error);
}

function clip(text: string): string {
  return (text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text).toWellFormed();
}
