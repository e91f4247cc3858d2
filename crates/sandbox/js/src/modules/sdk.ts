// What `import ... from "toolwright"` gives. Its types are in toolwright.d.ts.
import type * as declared from "toolwright";

const LONGEST_CODE = 64;

export const defineTool: typeof declared.defineTool = (tool) => tool;
export const defineAgentTool: typeof declared.defineAgentTool = defineTool;
export const defineBehavior: typeof declared.defineBehavior = (behavior) => behavior;

export class ToolError extends Error implements declared.ToolError {
  override readonly name: string = "ToolError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    if (typeof code !== "string" || code === "" || code.length > LONGEST_CODE || message === undefined) {
      throw new TypeError('a ToolError takes a short code and a message: new ToolError("SOLD_OUT", "None are left.")');
    }
    super(message, options);
    this.code = code;
  }
}
