import type { AgentTool, StateAccess } from "@intloom/workflow-sdk";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { parseVars } from "../access.ts";
import { acceptedInput, acceptedOutput, encodeOutput } from "../call.ts";
import { show } from "../console.ts";
import { failed } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { encodeStrictly } from "../json.ts";
import { createInteraction } from "./interaction.ts";
import { createProject } from "./project.ts";
import { createState } from "./state.ts";
import { createStorage } from "./storage.ts";
import { encodeOr, Tenure } from "./tenure.ts";

/** Mirrors `Assignment` in the host. */
type Assignment = { export: string; stateSchema: string; hasProject: boolean } & (
  | { role: "initializer"; context: object }
  | { role: "code" }
  | { role: "tool"; input: unknown }
  | { role: "answer"; answer: unknown }
  | { role: "save"; field: string; output: string; isJson: boolean }
);

const LONGEST_EXCERPT = 200;

/** One function of a staged package, from the top to its result as JSON. */
export async function runFunction(
  exports: Record<string, unknown>,
  job: Assignment,
  varsJson: string,
  idempotencyKey: string,
  stateJson: string | undefined,
): Promise<string> {
  const target = exports[job.export];
  const tenure = new Tenure({ forgivesFailures: job.role !== "tool" });
  const state = createState(tenure, exports[job.stateSchema] as ZodType, stateJson);
  const access = (): never => createAccess(tenure, job, state, varsJson, idempotencyKey) as never;

  switch (job.role) {
    case "initializer": {
      const initialize = target as (context: object) => unknown;
      await tenure.hold(async () => state.create(await initialize(Object.freeze(job.context))));
      return "null";
    }
    case "code": {
      const code = target as (input: null, access: object) => unknown;
      return encodeOutcome(await tenure.hold(() => code(null, access())), "the Code returned");
    }
    case "tool": {
      const tool = target as AgentTool;
      const input = acceptedInput(await tool.inputSchema.safeParseAsync(job.input));
      const output = await tenure.hold(() => tool.execute(input, access()));
      return encodeOutput(acceptedOutput(await tool.outputSchema.safeParseAsync(output)), encodeStrictly);
    }
    case "answer": {
      const parsed = await (target as ZodType).safeParseAsync(job.answer);
      if (!parsed.success) throw failed(`the answer does not fit \`outputSchema\`: ${listIssues(parsed.error)}`);
      return encodeOutcome(parsed.data, "`outputSchema` turned the answer into");
    }
    case "save":
      await tenure.hold(() => save(state, job));
      return "null";
  }
}

/** Few functions read `signal` or `vars`, so they are made on demand. */
function createAccess(tenure: Tenure, job: Assignment, state: object, varsJson: string, key: string): object {
  let vars: object | undefined;
  const isCode = job.role === "code";
  const access: Record<string, unknown> = {
    state,
    storage: createStorage(tenure, { mayCommit: isCode }),
    get signal() {
      return tenure.signal;
    },
    get vars() {
      return (vars ??= parseVars(varsJson));
    },
    idempotencyKey: key,
  };
  if (isCode) access.interaction = createInteraction(tenure);
  if (job.hasProject) access.project = createProject(tenure);
  return Object.freeze(access);
}

function encodeOutcome(result: unknown, source: string): string {
  const { outcome } = Object(result) as { outcome?: unknown };
  const isResult = typeof result === "object" && typeof outcome === "string" && outcome !== "";
  if (isResult && Object.keys(result as object).length === 1) {
    return encodeOr("STEP_RESULT_INVALID", "the outcome", outcome);
  }
  const shown = show("%o", result);
  const excerpt = shown.length > LONGEST_EXCERPT ? `${shown.slice(0, LONGEST_EXCERPT)}…` : shown;
  const message = `${source} ${excerpt}, but a step's result is { outcome: "<name>" } and nothing else`;
  throw new LoomError("STEP_RESULT_INVALID", message);
}

async function save(state: StateAccess<unknown>, { field, output, isJson }: Assignment & { role: "save" }) {
  const refusals = [];
  for (const form of isJson ? ["JSON", "text"] : ["text"]) {
    try {
      // A computed key makes an own property, even of `__proto__`.
      const next = { ...(state.value as object), [field]: form === "JSON" ? (JSON.parse(output) as unknown) : output };
      // oxlint-disable-next-line no-await-in-loop -- The text is tried only if the JSON is refused.
      return await state.update(next);
    } catch (error) {
      if (!LoomError.is(error) || error.code !== "STAGE_STATE_INVALID") throw error;
      refusals.push(`as ${form}, ${error.message}${error.cause === undefined ? "" : ` ${show(error.cause)}`}`);
    }
  }
  throw failed(`the output cannot be saved in \`${field}\`: ${refusals.join("; ")}`);
}
