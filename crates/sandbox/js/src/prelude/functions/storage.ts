import type { StorageAccess, StorageReadAccess } from "@intloom/workflow-sdk";
import { LoomError } from "toolwright:loom-error";
import { asLoomError } from "../failure.ts";
import { encode, encodeStrictly } from "../json.ts";
import { encodeOr, type Operation, type Tenure } from "./tenure.ts";

export function createStorage(tenure: Tenure, { mayCommit }: { mayCommit: boolean }): StorageReadAccess {
  const reads: StorageReadAccess = {
    getArtifact: (flowName, stageName) => call(tenure, { operation: "getArtifact", flowName, stageName }),
    getArtifactById: (id) => call(tenure, { operation: "getArtifactById", id }),
    getRecordById: (id) => call(tenure, { operation: "getRecordById", id }),
    getLatestRecord: (flowName, stageName) => call(tenure, { operation: "getLatestRecord", flowName, stageName }),
    listArtifacts: (query) => call(tenure, { operation: "listArtifacts", query }),
    listRecords: (query) => call(tenure, { operation: "listRecords", query }),
  };
  if (mayCommit) (reads as StorageAccess).commit = (operations) => call(tenure, { operation: "commit", operations });
  return Object.freeze(reads);
}

function call<Result>(tenure: Tenure, request: { operation: string } & Record<string, unknown>): Promise<Result> {
  const operation: Operation = request.operation === "commit" ? "hostWrite" : "droppable";
  return tenure.perform(operation, () => {
    if (operation === "hostWrite" && tenure.isAsking) {
      throw new LoomError("EXECUTION_OWNERSHIP_LOST", "nothing can be committed while a question is open");
    }
    // In a query, `undefined` is a filter that is not set.
    const encoder = request.query === undefined ? encodeStrictly : encode;
    const json = encodeOr("INVALID_REQUEST", `an argument of \`storage.${request.operation}\``, request, encoder);
    const reply = tenure.callHost({ kind: "storage", json, operation, toError: asLoomError });
    return (operation === "hostWrite" ? reply : reply.then((found) => found ?? undefined)) as Promise<Result>;
  });
}
