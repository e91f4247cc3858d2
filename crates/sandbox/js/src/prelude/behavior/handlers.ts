// One command, signal or subscription: open the instance, decide, and commit.
import type { BehaviorAccess } from "toolwright";
import host from "toolwright:host";
import { finishOutput, toJson } from "../call.ts";
import { failed, missing, showOnFailure, type Snapshot } from "../failure.ts";
import { askHost } from "../functions/tenure.ts";
import { cancelAll } from "../host-calls.ts";
import { encodePart, kindOf } from "../json.ts";
import type { Call, Handler } from "../script.ts";
import { applyEvent, type Behavior, type Command, type Event, project, startingState, synchronous } from "./fold.ts";
import { createOutbox } from "./outbox.ts";

/** Mirrors `Opened` in the model. */
type Opened = { status: "held"; state?: unknown } | { status: "cancelled" };

const LONGEST_KEY = 1_024;
const HOW_TO_WRITE_EVENTS = 'return a list like `[{ type: "earned", data: { points: 5 } }]`, or nothing';

export async function runHandler(behavior: Behavior, call: Call): Promise<string> {
  const { handler, grants = {} } = call.job;
  const target: Partial<Command> & Pick<Command, "key" | "handle"> = find(behavior, handler);
  const input = await call.admit(target.inputSchema);
  const key = checkKey(target.key(input));

  const opened = (await askHost("instance", JSON.stringify({ operation: "open", key }))) as Opened;
  if (opened.status === "cancelled") return "null";
  const before = startingState(behavior, opened.state);
  showOnFailure(() => snapshot(behavior, before, key));

  const outgoing: string[] = [];
  const returned = await call.hold(
    (access) => target.handle(input, JSON.parse(before), access as BehaviorAccess),
    (tenure) => ({ key, ...createOutbox(tenure, grants, Object.keys(behavior.signals ?? {}), outgoing) }),
  );
  const events = encodeEvents(returned);
  const state = events.reduce((current, event) => applyEvent(behavior, current, JSON.parse(event) as Event), before);
  const readModel = project(behavior, state, key);

  // Whatever can fail comes before the commit, and nothing is left to run after it.
  const output = "tool" in handler ? await respond(target, readModel ?? state, input) : "null";
  cancelAll();
  const commit = `"events":[${events}],"state":${state},"readModel":${readModel ?? "null"},"outgoing":[${outgoing}]`;
  await askHost("instance", `{"operation":"commit",${commit}}`);
  return output;
}

function find(behavior: Behavior, handler: Handler): Pick<Command, "key" | "handle"> {
  const { commands = [], signals = {}, subscriptions = {} } = behavior;
  if ("signal" in handler) {
    const { key, name } = handler.signal;
    if (!Object.hasOwn(signals, name)) throw missing(`signal \`${name}\``);
    return { key: () => key, handle: signals[name]!.bind(signals) };
  }
  if ("event" in handler) {
    if (!Object.hasOwn(subscriptions, handler.event)) throw missing(`subscription to \`${handler.event}\``);
    return subscriptions[handler.event]!;
  }
  const command = commands.find(({ id }) => (handler.tool === null ? commands.length === 1 : id === handler.tool));
  if (command) return command;
  throw missing(handler.tool === null ? "single command, so one must be named" : `command \`${handler.tool}\``);
}

function checkKey(returned: unknown): string {
  const key = Number.isFinite(returned) ? String(returned) : returned;
  const flaw = typeof key === "string" ? flawOf(key) : typeof key === "number" ? String(key) : kindOf(key);
  if (flaw === undefined) return key as string;
  const hint = `return a string of 1 to ${LONGEST_KEY} characters, and have the input's schema refuse any other`;
  throw failed(`\`key\` returned ${flaw}`, hint);
}

function flawOf(key: string): string | undefined {
  if (key === "") return "an empty string";
  if (key.length > 2 * LONGEST_KEY || [...key].length > LONGEST_KEY) return "a string that is too long";
  if (!key.isWellFormed()) return "a string with a lone surrogate";
  return /\p{Cc}/u.test(key) ? "a string with a control character" : undefined;
}

function encodeEvents(returned: unknown): string[] {
  const events = returned ?? [];
  if (!Array.isArray(events)) throw failed(`the handler returned ${kindOf(events)}`, HOW_TO_WRITE_EVENTS);
  return Array.from(events, (event: unknown, index) => {
    const { type, data = null, ...rest } = Object(event) as Partial<Event>;
    const [stray] = Object.keys(rest);
    if (typeof type !== "string") throw failed(`event ${index} has no \`type\``, HOW_TO_WRITE_EVENTS);
    if (stray !== undefined) throw failed(`event ${index} has \`${stray}\` outside its \`data\``, HOW_TO_WRITE_EVENTS);
    return toJson(`event ${index}`, { type, data }, encodePart);
  });
}

async function respond(command: Partial<Command>, viewJson: string, input: unknown): Promise<string> {
  const view: unknown = JSON.parse(viewJson);
  const response = command.respond ? synchronous("`respond`", command.respond(view, input)) : view;
  const output = await finishOutput(response, command.outputSchema);
  // The limit is on bytes, of which a UTF-16 unit takes up to three.
  if (3 * output.length > host.longestOutput) host.checkOutputLength(host.encodeUtf8(output).length);
  return output;
}

function snapshot(behavior: Behavior, state: string, key: string): Snapshot {
  try {
    return { state, readModel: project(behavior, state, key) };
  } catch {
    return { state };
  }
}
