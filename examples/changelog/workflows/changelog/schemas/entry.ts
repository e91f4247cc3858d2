import * as z from "zod";

export const entry = z.strictObject({
  kind: z.enum(["Added", "Changed", "Fixed", "Removed"]),
  text: z.string().regex(/^[^\r\n]+$/, "must be one line"),
});

export const state = z.strictObject({
  runId: z.string(),
  change: z.string(),
  recent: z.array(z.string()),
  draft: entry.nullable(),
  /** What the checker or the person had against the draft. */
  objections: z.array(z.string()),
  failedChecks: z.int(),
});

export const drafted = z.strictObject({ outcome: z.literal("drafted") });

export type State = z.infer<typeof state>;
