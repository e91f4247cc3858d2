import { defineBehavior } from "toolwright";
import * as z from "zod";

const Requested = z.object({ cents: z.int().positive(), reason: z.string() });
const Paid = z.object({ cents: z.int().positive(), refund_id: z.string() });
const Totals = z.object({ requested_cents: z.int(), paid_cents: z.int() });

export default defineBehavior({
  stateSchema: Totals,
  initial: { requested_cents: 0, paid_cents: 0 },
  events: { requested: Requested, paid: Paid },
  apply: (totals, { type, data }) =>
    type === "requested"
      ? { ...totals, requested_cents: totals.requested_cents + data.cents }
      : { ...totals, paid_cents: totals.paid_cents + data.cents },

  readModel: {
    id: "refunds",
    description: "What has been asked for and paid back, by order.",
    schema: Totals.extend({ order: z.string() }),
    project: (totals, order) => ({ order, ...totals }),
  },

  commands: [
    {
      id: "request_refund",
      description: "Note that a refund has been asked for, and give the order's totals.",
      inputSchema: Requested.extend({ order: z.string().min(1) }),
      callers: ["refund"],
      key: ({ order }) => order,
      handle: ({ cents, reason }) => [{ type: "requested", data: { cents, reason } }],
    },
  ],

  subscriptions: {
    "refund.paid": {
      key: ({ order }) => order,
      handle: ({ cents, refund_id }) => [{ type: "paid", data: { cents, refund_id } }],
    },
  },
});
