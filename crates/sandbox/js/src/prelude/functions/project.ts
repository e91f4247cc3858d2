import type { ProjectAccess, ProjectCommand, ProjectCommandResult } from "@intloom/workflow-sdk";
import { asPlainError } from "../failure.ts";
import { encode, encodeStrictly } from "../json.ts";
import { encodeOr, type Operation, type Tenure } from "./tenure.ts";

export function createProject(tenure: Tenure, toError = asPlainError): ProjectAccess {
  function call<Result>(operation: Operation, name: string, fields: object, encoder = encodeStrictly): Promise<Result> {
    return tenure.perform(operation, () => {
      const subject = `an argument of \`project.${name}\``;
      const json = encodeOr("INVALID_REQUEST", subject, { operation: name, ...fields }, encoder, toError);
      return tenure.callHost({ kind: "project", json, operation, toError }) as Promise<Result>;
    });
  }

  return Object.freeze<ProjectAccess>({
    snapshot: () => call("droppable", "snapshot", {}),
    read: (path) => call("droppable", "read", { path }),
    write: async (path, content) => void (await call("hostWrite", "write", { path, content })),
    remove: async (path) => void (await call("hostWrite", "remove", { path })),
    async run(request) {
      const { command, args, cwd, timeoutMs } = Object(request) as ProjectCommand;
      const fields = { command, args, cwd, timeoutMs };
      const result = await call<Omit<ProjectCommandResult, "command">>("droppable", "run", fields, encode);
      return { command: request, ...result };
    },
  });
}
