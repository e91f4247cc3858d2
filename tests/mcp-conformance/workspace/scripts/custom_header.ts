import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_custom_header",
  description: "Return an argument that clients repeat in a header.",
  inputSchema: z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) }),
  examples: [{ input: { region: "north" }, output: "north" }],
  execute: ({ region }) => region,
});
