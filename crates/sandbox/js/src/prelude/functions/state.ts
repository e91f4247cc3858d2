import type { StateAccess } from "@intloom/workflow-sdk";
import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { listIssues } from "../issues.ts";
import { encodeOr, type Tenure } from "./tenure.ts";

const INVALID = "STAGE_STATE_INVALID";

/** The State is kept as JSON, so that each read is a copy and the host needs no second encoding. */
export function createState(tenure: Tenure, schema: ZodType, json: string | undefined): StateAccess<unknown> {
  let lastWrite: Promise<void> | undefined;

  /** `prepare` runs at the call, and what it returns runs once every earlier write has settled. */
  function write(prepare: () => () => Promise<void>): Promise<void> {
    return tenure.perform("stateWrite", () => {
      if (tenure.isAsking) {
        throw new LoomError("STAGE_STATE_INACTIVE", "State cannot be written while a question is open");
      }
      const apply = prepare();
      return (lastWrite = (lastWrite ?? Promise.resolve()).then(apply, apply));
    });
  }

  function store(value: unknown, mustExist: boolean): Promise<void> {
    return write(() => {
      const copy: unknown = JSON.parse(encodeOr(INVALID, "the State", value));
      return async () => {
        if (mustExist !== (json !== undefined)) throw mustExist ? notFound() : exists();
        let parsed;
        try {
          parsed = await schema.safeParseAsync(copy);
        } catch (cause) {
          throw new LoomError(INVALID, "the State's schema threw", { cause });
        }
        if (!parsed.success) {
          throw new LoomError(INVALID, `the State does not fit its schema: ${listIssues(parsed.error)}`);
        }
        set(encodeOr(INVALID, "what the schema made of the State", parsed.data));
      };
    });
  }

  function set(next: string | undefined): void {
    host.writeState(next);
    json = next;
  }

  return Object.freeze({
    get value(): unknown {
      tenure.check();
      return json === undefined ? undefined : JSON.parse(json);
    },
    create: (value: unknown) => store(value, false),
    update: (value: unknown) => store(value, true),
    clear: () => write(() => async () => set(undefined)),
  });
}

function exists(): Error {
  return new LoomError("STAGE_STATE_EXISTS", "the stage has a State already: replace it with `state.update`");
}

function notFound(): Error {
  return new LoomError("STAGE_STATE_NOT_FOUND", "the State has been cleared: make another with `state.create`");
}
