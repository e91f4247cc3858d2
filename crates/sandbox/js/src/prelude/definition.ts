// Turns a script's default export into JSON. The worker judges it, since only it knows the source's lines.
import type { Conversion } from "toolwright:json-schema";
import type { ZodType } from "toolwright:zod";
import { stringifyReport } from "./failure.ts";
import { issuesOf } from "./issues.ts";
import { encode, kindOf, NotJson } from "./json.ts";
import { lazy } from "./lazy.ts";

/** Mirrors `Field` in the worker. */
export interface Field {
  kind: string;
  content:
    | "function"
    | "parser"
    | "other"
    | { json: string }
    | { notJson: NotJson }
    | { schema: { json: string; unrepresentable: Conversion["unrepresentable"] } }
    | { badSchema: string };
}

export function describe(tool: unknown): string {
  if (typeof tool !== "object" || tool === null || Array.isArray(tool) || tool instanceof Promise || isZod(tool)) {
    return JSON.stringify({ notATool: isZod(tool) ? "a Zod schema" : kindOf(tool) });
  }
  // In an instance of a class, `execute` is inherited.
  const fields = [...new Set([...Object.keys(tool), "execute"])]
    .map((key) => [key, Reflect.get(tool, key)] as const)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, { kind: kindOf(value), content: contentOf(key, value) }]);
  return JSON.stringify({ fields: Object.fromEntries(fields) });
}

/** The issues of each input, as JSON. A parser that throws gives no verdict: it may only need a timer. */
export async function judgeInputs({ inputSchema }: { inputSchema: ZodType }, inputs: unknown[]): Promise<string> {
  const verdicts = [];
  for (const input of inputs) {
    // oxlint-disable-next-line no-await-in-loop -- A context serves one call at a time, and parsers may rely on it.
    const parsed = await inputSchema.safeParseAsync(input).catch(() => undefined);
    verdicts.push(parsed?.error ? issuesOf(parsed.error) : []);
  }
  return stringifyReport(verdicts);
}

export function schemaContent(convert: () => Conversion): Field["content"] {
  try {
    const { schema, unrepresentable } = convert();
    // A schema travels and is stored like any other value, and is held to the same rules.
    return { schema: { json: encode(schema), unrepresentable } };
  } catch (error) {
    if (error instanceof NotJson) return { badSchema: `it ${error.problem}` };
    return { badSchema: error instanceof Error ? error.message : String(error) };
  }
}

function contentOf(key: string, value: unknown): Field["content"] {
  if (typeof value === "function") return "function";
  if (isZod(value) && (key === "inputSchema" || key === "outputSchema")) {
    return schemaContent(() => lazy("json-schema").convert(value, key === "inputSchema" ? "input" : "output"));
  }
  try {
    return { json: encode(value) };
  } catch (error) {
    if (error instanceof NotJson) return { notJson: error };
    throw error;
  }
}

function isZod(value: unknown): value is ZodType {
  return typeof value === "object" && value !== null && "_zod" in value && "safeParseAsync" in value;
}
