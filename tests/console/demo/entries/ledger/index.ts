import { defineBehavior } from "toolwright";
import * as z from "zod";

const Account = z.object({ tickets: z.int(), topic: z.string() });

export default defineBehavior({
  stateSchema: Account,
  initial: { tickets: 0, topic: "" },
  events: { opened: z.object({ topic: z.string() }) },
  apply: ({ tickets }, { data }) => ({ tickets: tickets + 1, topic: data.topic }),
  readModel: {
    id: "tickets_by_order",
    description: "How many tickets each order has had, and what the last was about.",
    schema: Account,
    project: (account) => account,
  },
  commands: [
    {
      id: "log_ticket",
      description: "Count a support ticket against its order.",
      inputSchema: z.object({ order: z.string(), topic: z.string() }),
      key: ({ order }) => order,
      handle: ({ topic }) => [{ type: "opened", data: { topic } }],
    },
  ],
});
