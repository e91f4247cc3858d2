import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "pay_out",
  description: "Send money back to a customer.",
  inputSchema: z.strictObject({ order: z.string(), cents: z.int().positive() }),
  destructive: true,
  examples: [{ input: { order: "A-1", cents: 500 }, output: { paid: 500 } }],
  execute: ({ cents }) => ({ paid: cents }),
});
