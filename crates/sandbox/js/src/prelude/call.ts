import type { ZodType } from "toolwright:zod";
import { after, type Eventual } from "./eventual.ts";
import { Fault, failed } from "./failure.ts";
import { issuesOf, listIssues } from "./issues.ts";
import { encode, NotJson } from "./json.ts";
import { parse, type Parsed } from "./parse.ts";

/** What a script has returned, as JSON. No result is `null`, unless the schema has its own idea of `undefined`. */
export function finishOutput(output: unknown, schema: ZodType | undefined): Eventual<string> {
  if (!schema) return toJson("the output", output ?? null, encode);
  const parsing = parse(schema, output === undefined && takesNullButNotUndefined(schema) ? null : output);
  return after(parsing, (parsed) => toJson("the output", acceptedOutput(parsed) ?? null, encode));
}

export function acceptedInput(parsed: Parsed): unknown {
  if (parsed.success) return parsed.data;
  throw new Fault("invalid arguments", { invalidInput: issuesOf(parsed.error) });
}

export function acceptedOutput(parsed: Parsed): unknown {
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
