import type { Tool } from "toolwright";
import type { ZodSafeParseResult, ZodType } from "toolwright:zod";
import { createAccess } from "./access.ts";
import { Fault, failed } from "./failure.ts";
import { issuesOf, listIssues } from "./issues.ts";
import { encode, NotJson } from "./json.ts";

/** One call, from the raw input to the output as JSON. Each parser runs once. */
export async function run(tool: Tool<ZodType, ZodType>, raw: unknown, varsJson: string, key: string): Promise<string> {
  const input = acceptedInput(await tool.inputSchema.safeParseAsync(raw));

  // No result is `null`, unless the schema has its own idea of what `undefined` means.
  let output = await tool.execute(input, createAccess(varsJson, key));
  if (tool.outputSchema) {
    if (output === undefined && takesNullButNotUndefined(tool.outputSchema)) output = null;
    output = acceptedOutput(await tool.outputSchema.safeParseAsync(output));
  }
  return encodeOutput(output ?? null, encode);
}

export function acceptedInput(parsed: ZodSafeParseResult<unknown>): unknown {
  if (parsed.success) return parsed.data;
  throw new Fault("invalid arguments", { invalidInput: issuesOf(parsed.error) });
}

export function acceptedOutput(parsed: ZodSafeParseResult<unknown>): unknown {
  if (parsed.success) return parsed.data;
  throw failed(`the output does not fit \`outputSchema\`: ${listIssues(parsed.error)}`);
}

export function encodeOutput(output: unknown, encoder: typeof encode): string {
  try {
    return encoder(output);
  } catch (error) {
    throw error instanceof NotJson ? failed(`the output is not JSON: ${error.describe()}`, error.hint) : error;
  }
}

function takesNullButNotUndefined({ _zod: { def, optin } }: ZodType): boolean {
  return (def.type === "null" || def.type === "nullable") && optin === undefined;
}
