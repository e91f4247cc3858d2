import type { Access, Tool } from "toolwright";
import type { ZodType } from "toolwright:zod";
import { addTo, createScriptAccess, type Terms } from "./access.ts";
import { isBehavior } from "./behavior/fold.ts";
import { runHandler } from "./behavior/handlers.ts";
import { acceptedInput, finishOutput } from "./call.ts";
import { after, type Eventual } from "./eventual.ts";
import { Fault, missing, showOnFailure } from "./failure.ts";
import { createState, writeThroughHost } from "./functions/state.ts";
import { askHost, Tenure } from "./functions/tenure.ts";
import { parse } from "./parse.ts";

export type Handler = { tool: string | null } | { signal: { key: string; name: string } } | { event: string };

/** Mirrors `ScriptAssignment` in the host. */
interface Assignment extends Terms {
  handler: Handler;
  input: unknown;
  needsApproval?: true;
  hasStage?: true;
}

export class Call {
  readonly job: Assignment;
  readonly #varsJson: string;
  readonly #idempotencyKey: string;
  readonly #stateJson: string | undefined;

  constructor(job: Assignment, varsJson: string, idempotencyKey: string, stateJson: string | undefined) {
    this.job = job;
    this.#varsJson = varsJson;
    this.#idempotencyKey = idempotencyKey;
    this.#stateJson = stateJson;
  }

  /** Parses the input, and waits for a person's approval if the call needs it. */
  admit(schema?: ZodType): Eventual<unknown> {
    const input = schema ? after(parse(schema, this.job.input), acceptedInput) : this.job.input;
    return this.job.needsApproval ? after(input, (parsed) => awaitApproval().then(() => parsed)) : input;
  }

  /** Runs the author's function with an `access`, to which `extend` may add. */
  hold(work: (access: Access) => unknown, extend?: (tenure: Tenure) => object): Eventual<unknown> {
    const tenure = new Tenure({ forgivesFailures: true });
    const access = createScriptAccess(tenure, this.job, this.#varsJson, this.#idempotencyKey);
    if (this.job.hasStage) access.state = createState(tenure, this.#stateJson, writeThroughHost(tenure));
    if (extend) addTo(access, extend(tenure));
    return tenure.hold(() => work(Object.freeze(access) as unknown as Access));
  }
}

/** One call of a tool or a behaviour, from the raw input to the output as JSON. Each parser runs once. */
export function run(
  definition: object,
  job: Assignment,
  varsJson: string,
  idempotencyKey: string,
  stateJson: string | undefined,
): Eventual<string> {
  showOnFailure(undefined);
  const call = new Call(job, varsJson, idempotencyKey, stateJson);
  return isBehavior(definition) ? runHandler(definition, call) : runTool(definition as Tool<ZodType, ZodType>, call);
}

function runTool(tool: Tool<ZodType, ZodType>, call: Call): Eventual<string> {
  const { handler } = call.job;
  if ("signal" in handler) throw missing(`signal \`${handler.signal.name}\``);
  if ("event" in handler) throw missing(`subscription to \`${handler.event}\``);
  if (handler.tool !== null && handler.tool !== tool.id) throw missing(`tool \`${handler.tool}\``);
  const output = after(call.admit(tool.inputSchema), (input) => call.hold((access) => tool.execute(input, access)));
  return after(output, (returned) => finishOutput(returned, tool.outputSchema));
}

async function awaitApproval(): Promise<void> {
  const { approved } = (await askHost("approval", "null")) as { approved?: boolean };
  if (approved !== true) throw new Fault("the call was not approved", "unapproved");
}
