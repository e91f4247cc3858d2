import assert from "node:assert/strict";
import { join } from "node:path";

import type { Workload } from "../compare.ts";
import { type Command, firstLine } from "../drive/process.ts";
import { python } from "../drive/python.ts";
import { workspace } from "../drive/toolwright.ts";
import { countingWorkflow, type State } from "./counting.ts";

export const first: Workload<"time"> = {
  peer: "DBOS",
  measures: { time: { what: "Process start to first result", unit: "ms" } },
  ours: (folder, binary) =>
    secondStart(workspace(folder, binary, countingWorkflow("state", 1)).command("run", "--input", "go")),
  theirs: (folder) =>
    secondStart([python(), join(import.meta.dirname, "../peers/dbos_first.py"), join(folder, "dbos.db")]),
};

/** The first start creates the database, and is not timed. */
async function secondStart(command: Command): Promise<{ time: number }> {
  await firstLine(command);
  const { value, ms } = await firstLine<State>(command);
  assert.equal(value.counter, 1);
  return { time: ms };
}
