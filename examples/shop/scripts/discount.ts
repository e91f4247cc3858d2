import { defineTool } from "toolwright";
import * as z from "zod";

const PERCENT_OFF = { standard: 0, gold: 15 };

export default defineTool({
  id: "calculate_discount",
  description: "Work out the discount on an order.",
  whenToUse: "A customer asks what an order will cost.",
  inputSchema: z.strictObject({
    order_total: z.number().nonnegative(),
    customer_tier: z.enum(["standard", "gold"]),
  }),
  outputSchema: z.strictObject({ discount: z.number() }),
  examples: [{ input: { order_total: 200, customer_tier: "gold" }, output: { discount: 30 } }],
  execute({ order_total, customer_tier }) {
    const cents = Math.round(order_total * PERCENT_OFF[customer_tier]);
    return { discount: cents / 100 };
  },
});
