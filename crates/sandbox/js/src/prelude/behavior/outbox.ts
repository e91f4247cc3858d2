import type { BehaviorAccess } from "toolwright";
import { checkGranted, encodeArgument, type Grants, invalid } from "../capabilities.ts";
import { show } from "../console.ts";
import type { Tenure } from "../functions/tenure.ts";
import { encodePart } from "../json.ts";

type Outbox = Pick<BehaviorAccess, "sendTo" | "publish" | "scheduleSelf" | "cancelSelf">;

const LONGEST_DELAY_MS = 100 * 365 * 86_400_000;

/** These wait for the commit. Each adds the JSON of an `Outgoing` to `outgoing`, or throws at once. */
export function createOutbox(tenure: Tenure, grants: Grants, signals: string[], outgoing: string[]): Outbox {
  function add(method: string, message: object): Promise<void> {
    tenure.check();
    outgoing.push(encodeArgument(method, message, encodePart));
    return Promise.resolve();
  }

  function declared(name: string): string {
    if (signals.includes(name)) return name;
    const hint = signals.length > 0 ? `the signals are ${signals.join(", ")}` : "add a handler for it under `signals`";
    throw invalid(`the behaviour has no signal ${show("%o", name)}`, hint);
  }

  return {
    sendTo: (name, input = {}) =>
      add("sendTo", { kind: "send", name: checkGranted(grants, "tools", "sendTo", name), input }),
    publish: (type, payload = null) =>
      add("publish", { kind: "publish", type: checkGranted(grants, "publish", "publish", type), payload }),
    scheduleSelf: (name, delayMs, payload = null) =>
      add("scheduleSelf", { kind: "schedule", name: declared(name), delayMs: wholeDelay(delayMs), payload }),
    cancelSelf: (name) => add("cancelSelf", { kind: "cancel", name: declared(name) }),
  };
}

function wholeDelay(delayMs: unknown): number {
  if (typeof delayMs === "number" && delayMs >= 0 && delayMs <= LONGEST_DELAY_MS) return Math.ceil(delayMs);
  const hint = "give a number of milliseconds, from 0 to 100 years";
  throw invalid(`the delay given to \`access.scheduleSelf\` cannot be ${show("%o", delayMs)}`, hint);
}
