import type { AgentTool, StateAccess } from "@intloom/workflow-sdk";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { createAccess, type Terms } from "../access.ts";
import { acceptedInput, acceptedOutput, toJson } from "../call.ts";
import { show } from "../console.ts";
import { after, type Eventual } from "../eventual.ts";
import { failed } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { encode, encodeStrictly } from "../json.ts";
import { lazy } from "../lazy.ts";
import { parse } from "../parse.ts";
import { createInteraction } from "./interaction.ts";
import { createProject } from "./project.ts";
import { createState, type StateOperation, writeWithSchema } from "./state.ts";
import { createStorage } from "./storage.ts";
import { encodeOr, Tenure } from "./tenure.ts";

/** Mirrors `Assignment` in the host. */
type Assignment = Terms & { export: string; stateSchema: string } & (
  | { role: "initializer"; context: object }
  | { role: "code" }
  | { role: "tool"; input: unknown }
  | { role: "answer"; answer: unknown }
  | { role: "save"; field: string; output: string; isJson: boolean }
  | { role: "write"; operation: StateOperation }
);

const LONGEST_EXCERPT = 200;

/** One function of a staged package, from the top to its result as JSON. */
export function runFunction(
  exports: Record<string, unknown>,
  job: Assignment,
  varsJson: string,
  idempotencyKey: string,
  stateJson: string | undefined,
): Eventual<string> {
  const target = exports[job.export];
  const tenure = new Tenure({ forgivesFailures: job.role !== "tool" });
  const whole = exports[job.stateSchema] as ZodType;
  const schema = job.role === "save" ? lazy("one-field").parsingOnly(job.field, whole) : whole;
  const state = createState(tenure, stateJson, writeWithSchema(schema));
  const access = () => ofAPackage(createAccess(tenure, job, varsJson, idempotencyKey), tenure, job, state) as never;

  switch (job.role) {
    case "initializer": {
      const initialize = target as (context: object) => unknown;
      return after(tenure.hold(async () => state.create(await initialize(Object.freeze(job.context)))), () => "null");
    }
    case "code": {
      const code = target as (input: null, access: object) => unknown;
      return after(tenure.hold(() => code(null, access())), (result) => encodeOutcome(result, "the Code returned"));
    }
    case "tool":
      return runTool(target as AgentTool, job.input, tenure, access);
    case "answer":
      return after(parse(target as ZodType, job.answer), (parsed) => {
        if (!parsed.success) throw failed(`the answer does not fit \`outputSchema\`: ${listIssues(parsed.error)}`);
        return encodeOutcome(parsed.data, "`outputSchema` turned the answer into");
      });
    case "save":
      return after(tenure.hold(() => save(state, job)), () => "null");
    case "write":
      return after(tenure.hold(() => write(state, job.operation)), (written) => toJson("the State", written, encode));
  }
}

async function runTool(tool: AgentTool, raw: unknown, tenure: Tenure, access: () => never): Promise<string> {
  const input = acceptedInput(await parse(tool.inputSchema, raw));
  const output = await tenure.hold(() => tool.execute(input, access()));
  return toJson("the output", acceptedOutput(await parse(tool.outputSchema, output)), encodeStrictly);
}

function ofAPackage(access: Record<string, unknown>, tenure: Tenure, job: Assignment, state: object): object {
  const isCode = job.role === "code";
  access.state = state;
  defineOnDemand(access, "storage", () => createStorage(tenure, { mayCommit: isCode }));
  if (isCode) defineOnDemand(access, "interaction", () => createInteraction(tenure));
  if (job.hasProject) access.project = createProject(tenure);
  return Object.freeze(access);
}

function defineOnDemand(access: object, name: string, create: () => object): void {
  let made: object | undefined;
  Object.defineProperty(access, name, { enumerable: true, get: () => (made ??= create()) });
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
      await state.update(next);
      if (Object.hasOwn(Object(state.value) as object, field)) return;
      throw failed(`the output cannot be saved in \`${field}\`: the State's schema drops that field, so add it there`);
    } catch (error) {
      if (!LoomError.is(error) || error.code !== "STAGE_STATE_INVALID") throw error;
      refusals.push(`as ${form}, ${error.message}${error.cause === undefined ? "" : ` ${show(error.cause)}`}`);
    }
  }
  throw failed(`the output cannot be saved in \`${field}\`: ${refusals.join("; ")}`);
}

async function write(state: StateAccess<unknown>, operation: StateOperation): Promise<{ value: unknown }> {
  if (operation === "clear") await state.clear();
  else await ("create" in operation ? state.create(operation.create) : state.update(operation.update));
  return { value: state.value };
}
