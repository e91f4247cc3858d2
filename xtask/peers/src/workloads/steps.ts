import { join } from "node:path";

import type { Workload } from "../compare.ts";
import { firstLine } from "../drive/process.ts";
import { post, serve, type Server, workspace } from "../drive/toolwright.ts";
import type { Job } from "../peers/mastra.ts";
import { countingWorkflow, type Size, stepsPerSecond } from "./counting.ts";

const CHAIN: Size = { runs: 1, steps: 200, atOnce: 1 };
const MANY: Size = { runs: 200, steps: 10, atOnce: 32 };

export const chain: Workload<"state" | "commit"> = {
  peer: "Mastra",
  measures: {
    state: { what: "200 steps that only change state", unit: "steps/s" },
    // Not the same number of flushes: Toolwright's appends share them, and all are on disk before the run answers.
    commit: { what: "200 committing steps, Mastra flushing each", unit: "steps/s" },
  },
  async ours(folder, binary) {
    const files = { ...countingWorkflow("state", CHAIN.steps), ...countingWorkflow("commit", CHAIN.steps) };
    const server = await serve(workspace(folder, binary, files));
    return { state: await toolwright(server, "state", CHAIN), commit: await toolwright(server, "commit", CHAIN) };
  },
  theirs: async (folder) => ({
    state: await mastra({ ...CHAIN, database: join(folder, "state.db"), loop: true }),
    commit: await mastra({ ...CHAIN, database: join(folder, "commit.db"), loop: true, flush: true }),
  }),
};

/** Mastra runs as it is shipped: distinct steps, and its store's own choice of when to flush. */
export const many: Workload<"rate"> = {
  peer: "Mastra",
  measures: { rate: { what: "200 runs of 10 committing steps, 32 at once", unit: "steps/s" } },
  async ours(folder, binary) {
    const server = await serve(workspace(folder, binary, countingWorkflow("commit", MANY.steps)));
    return { rate: await toolwright(server, "commit", MANY) };
  },
  theirs: async (folder) => ({ rate: await mastra({ ...MANY, database: join(folder, "many.db") }) }),
};

function toolwright(server: Server, flowName: string, size: Size): Promise<number> {
  return stepsPerSecond(size, async () => {
    const { run } = await post<{ run: { output?: string } }>(server, "flow", { flowName, intent: "go" });
    if (!run.output) throw new Error(`the run has no output: ${JSON.stringify(run)}`);
    return JSON.parse(run.output);
  });
}

/** Mastra is a library, so it times itself, in a process of its own. */
async function mastra(job: Job): Promise<number> {
  const script = join(import.meta.dirname, "../peers/mastra.ts");
  return (await firstLine<number>([process.execPath, script, JSON.stringify(job)])).value;
}
