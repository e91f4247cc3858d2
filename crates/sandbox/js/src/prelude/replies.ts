// A model's reply as a value that fits a schema.
import type { ZodType } from "toolwright:zod";
import { asCapabilityError } from "./failure.ts";
import { type Issue, issuesOf, listIssues } from "./issues.ts";
import { lazy } from "./lazy.ts";

const FENCE = "```";
const LONGEST_EXCERPT = 200;

export function askingForJson(prompt: string, schema: ZodType): string {
  const jsonSchema = JSON.stringify(lazy("json-schema").convert(schema, "input").schema);
  return `${prompt}\n\nReply with only a JSON value that fits this JSON Schema:\n${jsonSchema}`;
}

export async function readReply(text: string, schema: ZodType): Promise<unknown> {
  const parsed = await schema.safeParseAsync(findJson(text));
  if (parsed.success) return parsed.data;
  throw unusable(`does not fit the schema: ${listIssues(parsed.error)}`, issuesOf(parsed.error));
}

function findJson(text: string): unknown {
  for (const candidate of [text, ...fenced(text)]) {
    try {
      return JSON.parse(candidate);
    } catch {
      continue;
    }
  }
  const excerpt = text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text;
  throw unusable(`is not JSON: ${JSON.stringify(excerpt)}`, [{ path: "", message: "not JSON" }]);
}

/** From the first fence to the next, and to the last, since a string in the JSON may hold one too. */
function fenced(text: string): string[] {
  const opening = text.indexOf(FENCE);
  if (opening < 0) return [];
  const rest = text.slice(opening + FENCE.length).replace(/^json/i, "");
  return [rest.indexOf(FENCE), rest.lastIndexOf(FENCE)].map((end) => (end < 0 ? rest : rest.slice(0, end)));
}

function unusable(why: string, issues: Issue[]): Error {
  const source = { code: "LLM_RESPONSE_INVALID", message: `the model's reply ${why}`, retryable: true };
  return Object.assign(asCapabilityError(source), { issues });
}
