import { defineTool } from "toolwright";
import * as z from "zod";

const PERCENT_OFF = { standard: 0, silver: 5, gold: 15 };

export default defineTool({
  id: "calculate_discount",
  description: "Work out the discount on an order, from its total and the customer's tier.",
  whenToUse: "Before quoting a price or a refund to a customer.",
  inputSchema: z.strictObject({
    total: z.number().nonnegative().describe("The order's total, in euros"),
    tier: z.enum(["standard", "silver", "gold"]),
    coupon: z.string().optional().describe("A code that the customer gave"),
    firstOrder: z.boolean().optional(),
  }),
  outputSchema: z.strictObject({ discount: z.number() }),
  examples: [{ input: { total: 200, tier: "gold", coupon: "none" }, output: { discount: 30 } }],
  execute({ total, tier, coupon, firstOrder }) {
    console.log("pricing", { total, tier });
    const bonus = firstOrder || coupon === "WELCOME" ? 5 : 0;
    return { discount: Math.round(total * (PERCENT_OFF[tier] + bonus)) / 100 };
  },
});
