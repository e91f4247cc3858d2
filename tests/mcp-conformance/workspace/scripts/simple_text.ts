import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_simple_text",
  description: "Return a line of text.",
  inputSchema: z.object({}),
  examples: [{ input: {}, output: "Hello" }],
  execute: () => "Hello",
});
