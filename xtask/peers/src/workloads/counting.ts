// The workflow that `first`, `chain` and `many` run: each step adds one to a counter.
import assert from "node:assert/strict";

import type { Files } from "../drive/toolwright.ts";
import { perSecond } from "../measure.ts";

export interface State {
  counter: number;
}

export interface Size {
  runs: number;
  steps: number;
  atOnce: number;
}

/** With `commit`, each step also appends a record to Storage. */
export function countingWorkflow(name: "state" | "commit", steps: number): Files {
  const commit = `await access.storage.commit([{
    type: "append_record",
    id: state.label + "-" + state.counter,
    payload: { flowName: "count", stageName: "s", data: state },
  }]);`;
  const stepLines = Array.from({ length: steps }, (_, step) => {
    const next = step + 1 < steps ? `target: s${step + 1}` : "end: true";
    return `    s${step}: { type: code, code: "@codes/add", on: { ok: { ${next} } } }`;
  });
  const files = {
    "workflow.yaml": `workflow:
  name: ${name}
  entry: s
  stages: { s: { stage: "@stages/s", on: { ok: { end: true } } } }`,
    "stages/s.yaml": `stage:
  name: s
  state: { schema: "@schemas/s", initialize: "@initializers/s" }
  entry: s0
  steps:
${stepLines.join("\n")}`,
    "schemas/s.ts": `import * as z from "zod";
export default z.object({ counter: z.number(), label: z.string() });`,
    "initializers/s.ts": "export default ({ runId }) => ({ counter: 0, label: runId });",
    "codes/add.ts": `export default async (_, access) => {
  const state = access.state.value;
  await access.state.update({ ...state, counter: state.counter + 1 });
  ${name === "commit" ? commit : ""}
  return { outcome: "ok" };
};`,
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`workflows/${name}/${path}`, text]));
}

/** Times either side's runs, after one that is not timed. */
export async function stepsPerSecond({ runs, steps, atOnce }: Size, run: () => Promise<State>): Promise<number> {
  const checked = async () => assert.equal((await run()).counter, steps);
  await checked();
  return steps * (await perSecond(runs, atOnce, checked));
}
