import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_reconnection",
  description: "Answer after a pause, so that the reply's stream is open for a while.",
  inputSchema: z.object({}),
  examples: [{ input: {}, output: "Done" }],
  execute: () => new Promise((done) => setTimeout(() => done("Done"), 100)),
});
