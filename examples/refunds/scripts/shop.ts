import { defineTool, ToolError } from "toolwright";
import * as z from "zod";

const Refund = z.object({ id: z.string() });

export default defineTool({
  id: "shop_refund",
  description: "Pay money back through the shop's API.",
  inputSchema: z.strictObject({ order: z.string().min(1), cents: z.int().positive() }),
  outputSchema: z.strictObject({ refund_id: z.string() }),
  // Only the `refund` workflow reaches this tool, and it is the workflow that asks a person.
  callers: ["refund"],
  destructive: true,
  approval: { live: "never" },
  // The shop honours `Idempotency-Key`, so a request that a crash has cut short may be sent again.
  idempotent: true,
  grants: { http: ["${vars.SHOP_HOST}"], secrets: ["SHOP_KEY"], publish: ["refund.paid"] },

  async execute({ order, cents }, access) {
    const response = await fetch(`${access.vars.SHOP_URL}/refunds`, {
      method: "POST",
      headers: { authorization: `Bearer ${access.secret("SHOP_KEY")}`, "content-type": "application/json" },
      body: JSON.stringify({ order, cents }),
    });
    if (response.status === 404) throw new ToolError("NO_SUCH_ORDER", `The shop has no order ${order}.`);
    if (!response.ok) throw new Error(`the shop answered ${response.status}`);
    const { id } = Refund.parse(await response.json());
    await access.publish("refund.paid", { order, cents, refund_id: id });
    return { refund_id: id };
  },
});
