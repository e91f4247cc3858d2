// The test puts its proxy's address in place of the host, here and in the cases.

import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "test_trigger_tool_change",
  description: "Change the list of tools and change it back, by halting one through the HTTP API.",
  inputSchema: z.object({}),
  grants: { http: ["proxy.invalid"] },
  async execute() {
    const body = JSON.stringify({ name: "test_reconnection" });
    for (const operation of ["halt", "unhalt"]) {
      const response = await fetch(`http://proxy.invalid/api/v1/${operation}`, { method: "POST", body });
      if (!response.ok) throw new Error(await response.text());
    }
    return "Changed";
  },
});
