// The discount tool on the official SDK, with no sandbox. This is JavaScript, because stripping types at start-up
// would add to the time and the memory that are measured.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as z from "zod";

const RATES = { bronze: 0.05, silver: 0.1, gold: 0.15 };

const server = new McpServer({ name: "discounts", version: "1.0.0" });
server.registerTool(
  "calculate_discount",
  {
    description: "Calculate the discount on an order for a customer tier.",
    inputSchema: z.object({
      order_total: z.number().nonnegative(),
      customer_tier: z.enum(["bronze", "silver", "gold"]),
    }),
    outputSchema: z.object({ discount: z.number(), final_total: z.number() }),
  },
  async ({ order_total, customer_tier }) => {
    const discount = Math.round(order_total * RATES[customer_tier] * 100) / 100;
    const output = { discount, final_total: order_total - discount };
    return { content: [{ type: "text", text: JSON.stringify(output) }], structuredContent: output };
  },
);
await server.connect(new StdioServerTransport());
