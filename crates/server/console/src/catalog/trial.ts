import { call, type Entry } from "../api/client.ts";
import type { CallResult, DryEffect, Run } from "../api/runs.ts";
import type { Json } from "../api/values.ts";

export interface Trial {
  isDry: boolean;
  /** A script's call that has ended. */
  result?: CallResult;
  /** A workflow's run, or a call that waits. */
  run?: Run;
  effects?: DryEffect[];
}

interface TrialRequest {
  revision: number;
  input: Json;
  /** Which of a behaviour's commands. */
  command?: string;
  isDry: boolean;
  mocks?: Json;
}

/** Long enough for a quick run to end. A slower one is better watched on its own page. */
const RUN_WAIT_MS = 2000;

export async function tryEntry(entry: Entry, { revision, input, command, isDry, mocks }: TrialRequest): Promise<Trial> {
  const shared = { revision, ...(isDry && { dryRun: true, mocks }) };
  if (entry.kind === "workflow") {
    const intent = typeof input === "string" ? input : JSON.stringify(input);
    const waitMs = isDry ? undefined : RUN_WAIT_MS;
    return { isDry, ...(await call("workflow_execute", { ...shared, flowName: entry.name, intent, waitMs })) };
  }
  const result = await call("script_execute", { ...shared, scriptId: entry.name, input, command });
  return "run" in result ? { isDry, run: result.run } : { isDry, result, effects: result.effects };
}
