// What `import ... from "@intloom/workflow-sdk"` gives. Its types are in intloom.d.ts.
import type * as declared from "@intloom/workflow-sdk";
import { LoomError } from "toolwright:loom-error";
import * as z from "toolwright:zod";

export { defineAgentTool } from "toolwright:sdk";
export * from "../questions.ts";

export const workflowProtocolVersion: typeof declared.workflowProtocolVersion = "2026-10-08";
export const workflowMetadataSchema = z.strictObject({ type: z.literal("workflow"), version: z.string().min(1) });
export const agentExecutionContextKey: typeof declared.agentExecutionContextKey = "intloom.execution";

const STATE_METHODS = "create update clear";
const STORAGE_READS = "getArtifact getArtifactById getRecordById getLatestRecord listArtifacts listRecords";

export const getAgentExecutionAccess: typeof declared.getAgentExecutionAccess = (context) => {
  const access = context?.get(agentExecutionContextKey);
  if (isAToolsAccess(access)) return access;
  throw new LoomError("STEP_EXECUTION_FAILED", `the context has no Tool's access under "${agentExecutionContextKey}"`);
};

function isAToolsAccess(value: unknown): value is declared.AgentExecutionAccess {
  const access = Object(value) as Record<string, unknown>;
  return (
    hasMethods(access.state, STATE_METHODS) &&
    hasMethods(access.storage, STORAGE_READS) &&
    access.signal instanceof AbortSignal &&
    !("commit" in access.storage || "interaction" in access)
  );
}

function hasMethods(value: unknown, names: string): value is object {
  return names.split(" ").every((name) => typeof Reflect.get(Object(value), name) === "function");
}
