import type { Tool } from "toolwright";
import type { ZodType } from "toolwright:zod";
import { createAccess } from "./access.ts";
import { Fault, failed } from "./failure.ts";
import { issuesOf, listIssues } from "./issues.ts";
import { encode, NotJson } from "./json.ts";

const LONGEST_PATH = 12;

/** One call, from the raw input to the output as JSON. Each parser runs once. */
export async function run(tool: Tool<ZodType, ZodType>, raw: unknown, varsJson: string, key: string): Promise<string> {
  const input = await tool.inputSchema.safeParseAsync(raw);
  if (!input.success) throw new Fault("invalid arguments", { invalidInput: issuesOf(input.error) });

  // No result is `null`, unless the schema has its own idea of what `undefined` means.
  let output = await tool.execute(input.data, createAccess(varsJson, key));
  if (tool.outputSchema) {
    if (output === undefined && takesNullButNotUndefined(tool.outputSchema)) output = null;
    const parsed = await tool.outputSchema.safeParseAsync(output);
    if (!parsed.success) throw failed(`the output does not fit \`outputSchema\`: ${listIssues(parsed.error)}`);
    output = parsed.data;
  }

  try {
    return encode(output ?? null);
  } catch (error) {
    if (!(error instanceof NotJson)) throw error;
    const subject = error.path.length > 0 ? `\`${error.path.slice(0, LONGEST_PATH).join(".")}\`` : "it";
    throw failed(`the output is not JSON: ${subject} ${error.problem}`, error.hint);
  }
}

function takesNullButNotUndefined({ _zod: { def, optin } }: ZodType): boolean {
  return (def.type === "null" || def.type === "nullable") && optin === undefined;
}
