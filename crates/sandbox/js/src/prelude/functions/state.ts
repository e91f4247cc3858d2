import type { StateAccess } from "@intloom/workflow-sdk";
import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { asLoomError } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { encodeOr, type Tenure } from "./tenure.ts";

/** Mirrors `StateOperation` in the model. */
export type StateOperation = { create: unknown } | { update: unknown } | "clear";

/** Carries out a write, given the State before it, and gives the State after it. Both are JSON. */
type Writer = (operation: StateOperation, current: string | undefined) => Promise<string | undefined>;

const INVALID = "STAGE_STATE_INVALID";

/** The State is kept as JSON, so that each read is a copy and the host needs no second encoding. */
export function createState(tenure: Tenure, json: string | undefined, writer: Writer): StateAccess<unknown> {
  let lastWrite: Promise<void> | undefined;

  /** `prepare` runs at the call, and its operation is carried out once every earlier write has settled. */
  function write(prepare: () => StateOperation): Promise<void> {
    return tenure.perform("stateWrite", () => {
      if (tenure.isAsking) {
        throw new LoomError("STAGE_STATE_INACTIVE", "State cannot be written while a question is open");
      }
      const operation = prepare();
      const apply = async () => void (json = await writer(operation, json));
      return (lastWrite = (lastWrite ?? Promise.resolve()).then(apply, apply));
    });
  }

  return Object.freeze({
    get value(): unknown {
      tenure.check();
      return json === undefined ? undefined : JSON.parse(json);
    },
    create: (value: unknown) => write(() => ({ create: copyOf(value) })),
    update: (value: unknown) => write(() => ({ update: copyOf(value) })),
    clear: () => write(() => "clear"),
  });
}

/** For a package's own function. */
export function writeWithSchema(schema: ZodType): Writer {
  return async (operation, current) => {
    let next;
    if (operation !== "clear") {
      if ("create" in operation && current !== undefined) throw exists();
      if ("update" in operation && current === undefined) throw notFound();
      next = await parse(schema, "create" in operation ? operation.create : operation.update);
    }
    host.writeState(next);
    return next;
  };
}

/** For a script, which does not have the schema. */
export function writeThroughHost(tenure: Tenure): Writer {
  return async (operation) => {
    const json = encodeOr(INVALID, "the State", operation);
    const after = await tenure.callHost({ kind: "state", json, operation: "stateWrite", toError: asLoomError });
    return JSON.stringify((after as { value?: unknown }).value);
  };
}

function copyOf(value: unknown): unknown {
  return JSON.parse(encodeOr(INVALID, "the State", value));
}

async function parse(schema: ZodType, value: unknown): Promise<string> {
  let parsed;
  try {
    parsed = await schema.safeParseAsync(value);
  } catch (cause) {
    throw new LoomError(INVALID, "the State's schema threw", { cause });
  }
  if (!parsed.success) throw new LoomError(INVALID, `the State does not fit its schema: ${listIssues(parsed.error)}`);
  return encodeOr(INVALID, "what the schema made of the State", parsed.data);
}

function exists(): Error {
  return new LoomError("STAGE_STATE_EXISTS", "the stage has a State already: replace it with `state.update`");
}

function notFound(): Error {
  return new LoomError("STAGE_STATE_NOT_FOUND", "the State has been cleared: make another with `state.create`");
}
