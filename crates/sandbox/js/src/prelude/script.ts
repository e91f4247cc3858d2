import type { Access, Tool } from "toolwright";
import type { ZodType } from "toolwright:zod";
import { createAccess, ofAScript, type Terms } from "./access.ts";
import { isBehavior } from "./behavior/fold.ts";
import { runHandler } from "./behavior/handlers.ts";
import { acceptedInput, finishOutput } from "./call.ts";
import { Fault, missing, showOnFailure } from "./failure.ts";
import { createState, writeThroughHost } from "./functions/state.ts";
import { askHost, Tenure } from "./functions/tenure.ts";

export type Handler = { tool: string | null } | { signal: { key: string; name: string } } | { event: string };

/** Mirrors `ScriptAssignment` in the host. */
interface Assignment extends Terms {
  handler: Handler;
  input: unknown;
  needsApproval: boolean;
  hasStage: boolean;
}

export interface Call {
  handler: Handler;
  input: unknown;
  terms: Terms;
  /** Parses the input, and waits for a person's approval if the call needs it. */
  admit(schema?: ZodType): Promise<unknown>;
  /** Runs the author's function with an `access`, to which `extend` may add. */
  hold(work: (access: Access) => unknown, extend?: (tenure: Tenure) => object): Promise<unknown>;
}

/** One call of a tool or a behaviour, from the raw input to the output as JSON. Each parser runs once. */
export async function run(
  definition: object,
  job: Assignment,
  varsJson: string,
  idempotencyKey: string,
  stateJson: string | undefined,
): Promise<string> {
  showOnFailure(undefined);
  const call: Call = {
    handler: job.handler,
    input: job.input,
    terms: job,
    async admit(schema) {
      const input = schema ? acceptedInput(await schema.safeParseAsync(job.input)) : job.input;
      if (job.needsApproval) await awaitApproval();
      return input;
    },
    hold(work, extend) {
      const tenure = new Tenure({ forgivesFailures: true });
      const state = job.hasStage && { state: createState(tenure, stateJson, writeThroughHost(tenure)) };
      const own = { ...ofAScript(tenure, job), ...state, ...extend?.(tenure) };
      return tenure.hold(() => work(createAccess(tenure, job, varsJson, idempotencyKey, own) as Access));
    },
  };
  return isBehavior(definition) ? runHandler(definition, call) : runTool(definition as Tool<ZodType, ZodType>, call);
}

async function runTool(tool: Tool<ZodType, ZodType>, { handler, admit, hold }: Call): Promise<string> {
  if ("signal" in handler) throw missing(`signal \`${handler.signal.name}\``);
  if ("event" in handler) throw missing(`subscription to \`${handler.event}\``);
  if (handler.tool !== null && handler.tool !== tool.id) throw missing(`tool \`${handler.tool}\``);
  const input = await admit(tool.inputSchema);
  return finishOutput(await hold((access) => tool.execute(input, access)), tool.outputSchema);
}

async function awaitApproval(): Promise<void> {
  const { approved } = (await askHost("approval", "null")) as { approved?: boolean };
  if (approved !== true) throw new Fault("the call was not approved", "unapproved");
}
