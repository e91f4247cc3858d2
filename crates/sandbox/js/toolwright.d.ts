declare module "toolwright" {
  import type * as z from "zod";

  /** Declares a tool. A script's entry file exports the result as its default. */
  export function defineTool<Input extends z.ZodType, Output extends z.ZodType = z.ZodUnknown>(
    tool: Tool<Input, Output>,
  ): Tool<Input, Output>;

  /** Another name for `defineTool`. */
  export const defineAgentTool: typeof defineTool;

  /** A deliberate refusal. The caller gets its code, and it never counts against the revision's health. */
  export class ToolError extends Error {
    constructor(code: string, message: string, options?: ErrorOptions);
    readonly code: string;
  }

  export interface Tool<Input extends z.ZodType, Output extends z.ZodType> {
    /** The tool's name. With neither `id` nor `description`, the script stays hidden. */
    id?: string;
    description?: string;
    whenToUse?: string;
    inputSchema: Input;
    /** Any JSON may be returned if this is absent. */
    outputSchema?: Output;
    /** An example with an `output` is also a test case. */
    examples?: { input: z.input<Input>; output?: z.output<Output> }[];
    /** When a person must approve a call: `sandbox` for a revision that is not live, `live` otherwise. */
    approval?: { sandbox?: ApprovalMode; live?: ApprovalMode };
    destructive?: boolean;
    idempotent?: boolean;
    /** If present, the tool is unlisted and only these scripts and workflows may call it. */
    callers?: string[];
    execute(input: z.output<Input>, access: Access): z.input<Output> | Promise<z.input<Output>>;
  }

  /** `auto`, the default, asks for approval if the tool is destructive. */
  export type ApprovalMode = "never" | "auto" | "always";

  export interface Access {
    readonly signal: AbortSignal;
    /** The scope's `[vars]`. */
    readonly vars: Readonly<Record<string, unknown>>;
    /** The same across crashes and retries of one call. */
    readonly idempotencyKey: string;
  }
}
