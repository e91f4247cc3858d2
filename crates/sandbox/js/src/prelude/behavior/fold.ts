// From events to a state and a read model. Commands and refolds both come through here, and everything passes through
// JSON at each step, so that a state never depends on which of its events were applied together.
import type { BehaviorAccess, Tool } from "toolwright";
import host from "toolwright:host";
import type { ZodSafeParseResult, ZodType } from "toolwright:zod";
import { toJson } from "../call.ts";
import { Fault, failed, messageOf, missing } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { encodePart } from "../json.ts";

export interface Event {
  type: string;
  data: unknown;
}

export type Handle = (input: unknown, state: unknown, access: BehaviorAccess) => unknown;

export interface Command extends Pick<Tool<ZodType, ZodType>, "id" | "inputSchema" | "outputSchema"> {
  key(input: unknown): unknown;
  handle: Handle;
  respond?(readModel: unknown, input: unknown): unknown;
}

/** As linking has checked it. */
export interface Behavior {
  stateSchema: ZodType;
  initial: unknown;
  events: Record<string, ZodType>;
  apply(state: unknown, event: Event): unknown;
  readModel?: { schema: ZodType; project(state: unknown, key: string): unknown };
  commands?: Command[];
  signals?: Record<string, Handle>;
  subscriptions?: Record<string, Pick<Command, "key" | "handle">>;
}

/** Mirrors `Folding` in the model. */
interface Folding {
  key: string;
  state?: unknown;
  events: Event[];
}

/** It goes by the fields, since any object with the right ones will do, and even if some of them are missing. */
export function isBehavior(definition: object): definition is Behavior {
  const has = (key: string) => Object.hasOwn(definition, key);
  return has("stateSchema") || (!("execute" in definition) && ["commands", "initial", "events"].some(has));
}

/** A `Folded` for each instance, as JSON. */
export async function fold(behavior: object, batch: Folding[]): Promise<string> {
  if (!isBehavior(behavior)) throw missing("behaviour to apply events to");
  const folded = batch.map(({ key, state: stored, events }) => {
    const instance = `the key ${JSON.stringify(key)}`;
    let state = blaming(`${instance} has no state to start from`, () => startingState(behavior, stored));
    for (const event of events) {
      const what = `a stored \`${event.type}\` event of ${instance} cannot be applied`;
      state = blaming(what, () => applyEvent(behavior, state, event));
    }
    const readModel = blaming(`${instance} has no read model`, () => project(behavior, state, key));
    return `{"state":${state},"readModel":${readModel ?? "null"}}`;
  });
  return `[${folded.join(",")}]`;
}

/** A stored state is what the schema has given, so it is not parsed again. */
export function startingState(behavior: Behavior, stored: unknown): string {
  if (stored !== undefined) return JSON.stringify(stored);
  const initial: unknown = JSON.parse(toJson("`initial`", behavior.initial, encodePart));
  return checked("`initial`", initial, "`stateSchema`", behavior.stateSchema);
}

/** `event` is as it is stored, and is used up. */
export function applyEvent(behavior: Behavior, state: string, { type, data }: Event): string {
  if (!Object.hasOwn(behavior.events, type)) {
    const declared = Object.keys(behavior.events).join(", ");
    throw failed(`\`events\` has no \`${type}\``, `declare it there, or use one of these: ${declared}`);
  }
  const event = { type, data: parseData(type, behavior.events[type]!, data) };
  const next = purely("`apply`", () => synchronous("`apply`", behavior.apply(JSON.parse(state), event)));
  if (next === undefined) throw failed(`\`apply\` returned nothing for \`${type}\``, "return the new state");
  return checked(`the state after \`${type}\``, next, "`stateSchema`", behavior.stateSchema);
}

/** Nothing, if the behaviour has no read model. */
export function project({ readModel }: Behavior, state: string, key: string): string | undefined {
  if (!readModel) return undefined;
  const data = purely("`project`", () => synchronous("`project`", readModel.project(JSON.parse(state), key)));
  return checked("the read model", data, "`readModel.schema`", readModel.schema);
}

export function synchronous(name: string, result: unknown): unknown {
  if (!(result instanceof Promise)) return result;
  throw failed(`${name} returned a promise, and must be synchronous`, "remove `async`, and do any waiting in `handle`");
}

/** An event with no data is stored with `null`, and its schema may take either. */
function parseData(type: string, schema: ZodType, data: unknown): unknown {
  const name = `\`events.${type}\``;
  const parsed = parse(name, schema, data);
  const lenient = !parsed.success && data === null ? parse(name, schema, undefined) : parsed;
  if (lenient.success) return lenient.data;
  throw failed(`the event's \`data\` does not fit ${name}: ${listIssues(lenient.error)}`);
}

/** What `schema` makes of `value`, as JSON. */
function checked(subject: string, value: unknown, name: string, schema: ZodType): string {
  const parsed = parse(name, schema, value);
  if (parsed.success) return toJson(subject, parsed.data, encodePart);
  throw failed(`${subject} does not fit ${name}: ${listIssues(parsed.error)}`);
}

function parse(name: string, schema: ZodType, value: unknown): ZodSafeParseResult<unknown> {
  try {
    return purely(name, () => schema.safeParse(value));
  } catch (error) {
    if (!(error instanceof Error && error.message.includes("during synchronous parse"))) throw error;
    throw failed(`${name} has an async check or transform, and must be synchronous`, "move that into `handle`");
  }
}

function purely<Result>(name: string, work: () => Result): Result {
  host.seal(`${name} runs again whenever events are refolded, and must give the same result`);
  try {
    return work();
  } finally {
    host.seal(undefined);
  }
}

function blaming<Result>(what: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const report = error instanceof Fault ? error.report : undefined;
    const hint = typeof report === "object" && "failed" in report ? report.failed.hint : undefined;
    throw Object.assign(failed(`${what}: ${messageOf(error)}`, hint), { stack: (error as Error | undefined)?.stack });
  }
}
