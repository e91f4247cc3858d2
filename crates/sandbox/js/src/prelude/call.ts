import type { ZodSafeParseResult, ZodType } from "toolwright:zod";
import { Fault, failed } from "./failure.ts";
import { issuesOf, listIssues } from "./issues.ts";
import { encode, NotJson } from "./json.ts";

/** What a script has returned, as JSON. No result is `null`, unless the schema has its own idea of `undefined`. */
export async function finishOutput(output: unknown, schema: ZodType | undefined): Promise<string> {
  if (schema) {
    if (output === undefined && takesNullButNotUndefined(schema)) output = null;
    output = acceptedOutput(await schema.safeParseAsync(output));
  }
  return toJson("the output", output ?? null, encode);
}

export function acceptedInput(parsed: ZodSafeParseResult<unknown>): unknown {
  if (parsed.success) return parsed.data;
  throw new Fault("invalid arguments", { invalidInput: issuesOf(parsed.error) });
}

export function acceptedOutput(parsed: ZodSafeParseResult<unknown>): unknown {
  if (parsed.success) return parsed.data;
  throw failed(`the output does not fit \`outputSchema\`: ${listIssues(parsed.error)}`);
}

/** `subject` starts the message if `value` is not JSON. */
export function toJson(subject: string, value: unknown, encoder: typeof encode): string {
  try {
    return encoder(value);
  } catch (error) {
    throw error instanceof NotJson ? failed(`${subject} is not JSON: ${error.describe()}`, error.hint) : error;
  }
}

function takesNullButNotUndefined({ _zod: { def, optin } }: ZodType): boolean {
  return (def.type === "null" || def.type === "nullable") && optin === undefined;
}
