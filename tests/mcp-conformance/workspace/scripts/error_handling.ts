import { defineTool, ToolError } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_error_handling",
  description: "Fail, every time.",
  inputSchema: z.object({}),
  execute() {
    throw new ToolError("ALWAYS_FAILS", "This tool never succeeds.");
  },
});
