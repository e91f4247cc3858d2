// Counts in a Mastra workflow on its LibSQL store, and prints the steps a second. The argument is a `Job` in JSON.
import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import assert from "node:assert/strict";
import * as z from "zod";

import { type Size, stepsPerSecond } from "../workloads/counting.ts";

export interface Job extends Size {
  database: string;
  /** One step in a loop, not distinct steps. That keeps small the snapshot that Mastra saves at each step. */
  loop?: boolean;
  /** Flushes every write, on the one connection that a run at a time uses. */
  flush?: boolean;
}

const job: Job = JSON.parse(process.argv[2]!);
const State = z.object({ counter: z.number(), label: z.string() });
const schemas = { inputSchema: State, outputSchema: State };
const addOne = (id: string) =>
  createStep({ id, ...schemas, execute: async ({ inputData }) => ({ ...inputData, counter: inputData.counter + 1 }) });

const count = createWorkflow({ id: "count", ...schemas });
if (job.loop) count.dountil(addOne("s0"), async ({ inputData }) => inputData.counter >= job.steps);
else for (let step = 0; step < job.steps; step++) count.then(addOne(`s${step}`));
count.commit();

const storage = new LibSQLStore({ id: "bench", url: `file:${job.database}` });
const mastra = new Mastra({ workflows: { count }, storage, logger: false });
await storage.init();
// The store has no option for this, so it goes through the private client.
if (job.flush) await storage["client"].execute("PRAGMA synchronous = FULL");

const rate = await stepsPerSecond(job, async () => {
  const run = await mastra.getWorkflow("count").createRun();
  const outcome = await run.start({ inputData: { counter: 0, label: "bench" } });
  assert(outcome.status === "success", `the run is ${outcome.status}`);
  return outcome.result;
});
console.log(JSON.stringify(rate));
await mastra.shutdown();
