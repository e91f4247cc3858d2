import type { ComponentChildren } from "preact";
import { words } from "../text/format.ts";
import type { Tone } from "./notice.tsx";

const TONES: Record<string, Tone> = {
  live: "good",
  completed: "good",
  succeeded: "good",
  running: "info",
  shadow: "info",
  canary: "warn",
  waiting: "warn",
  failed: "bad",
  rolled_back: "bad",
  halted: "bad",
};

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** The state of a run, a call or a revision. */
export function State({ state, detail }: { state: string; detail?: string }) {
  return (
    <span class={`badge state ${TONES[state] ?? "plain"}`} data-state={state}>
      {words(state)}
      {detail && ` ${detail}`}
    </span>
  );
}
