import { core, type ZodType } from "toolwright:zod";
import { after, type Eventual } from "./eventual.ts";

export type Parsed = { success: true; data: unknown } | { success: false; error: { issues: core.$ZodIssue[] } };

/** What `safeParseAsync` does, with no promise unless the schema itself waits. */
export function parse(schema: ZodType, value: unknown): Eventual<Parsed> {
  // A package may bring a parser that only looks like Zod's.
  if (schema._zod === undefined) return Promise.resolve(schema.safeParseAsync(value));
  const context = { async: true };
  return after(schema._zod.run({ value, issues: [] }, context), ({ value: data, issues }): Parsed => {
    if (issues.length === 0) return { success: true, data };
    const finalized = issues.map((issue) => core.util.finalizeIssue(issue, context, core.config()));
    return { success: false, error: { issues: finalized } };
  });
}
