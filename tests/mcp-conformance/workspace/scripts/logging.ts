import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_logging_tool",
  description: "Write a log line, which must not reach a client that did not ask for logs.",
  inputSchema: z.object({}),
  examples: [{ input: {}, output: "Logged" }],
  execute() {
    console.log("A line for the call's record");
    return "Logged";
  },
});
