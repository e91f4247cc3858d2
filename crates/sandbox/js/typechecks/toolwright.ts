// Never run. `tsc` checks that the declarations infer what an author would expect, and catch the usual slips.
import { defineBehavior, defineTool, ToolError } from "toolwright";
import * as z from "zod";
import { Order } from "./order.proto";

defineTool({
  inputSchema: z.object({ text: z.string() }),
  outputSchema: z.object({ stars: z.int() }),
  grants: { ai: true, tools: ["look_up"], readModels: ["accounts"] },
  async execute({ text }, access) {
    const advice: string = await access.askAI(text);
    const { total } = await access.callTool<{ total: number }>("look_up", { advice });
    const { rows } = await access.readModels.query<{ balance: number }>("accounts", { orderBy: "-balance" });
    // @ts-expect-error: only a behaviour has a commit to follow.
    await access.sendTo("look_up", { total, balance: rows[0]?.data.balance });
    return access.askAI(text, { schema: z.object({ stars: z.int() }) });
  },
});

defineTool({ inputSchema: Order, outputSchema: Order, execute: ({ items }) => ({ items: items.slice(1) }) });

const Points = z.object({ points: z.int() });

defineBehavior({
  stateSchema: z.object({ balance: z.int() }),
  initial: { balance: 0 },
  events: { earned: Points, spent: Points, closed: z.null() },
  apply: (state, event) => ({ balance: event.type === "closed" ? 0 : state.balance + event.data.points }),
  readModel: {
    id: "accounts",
    description: "Points held.",
    schema: z.object({ customer: z.string(), balance: z.int() }),
    project: (state, key) => ({ customer: key, balance: state.balance }),
  },
  signals: { expire: () => [{ type: "closed" }] },
  subscriptions: { "order.paid": { key: (order) => order.buyer, handle: (data) => [{ type: "earned", data }] } },
  commands: [
    {
      id: "spend_points",
      description: "Spend points.",
      inputSchema: Points.extend({ customer: z.string() }),
      key: (input) => input.customer,
      async handle({ points }, state, access) {
        if (points > state.balance) throw new ToolError("NOT_ENOUGH_POINTS", "The balance is too low.");
        await access.scheduleSelf("expire", 1_000);
        return [{ type: "spent", data: { points } }];
      },
      respond: (account, input) => ({ left: account.balance, of: input.customer }),
    },
    {
      id: "close_account",
      description: "Close an account.",
      inputSchema: z.object({ number: z.int() }),
      key: (input) => input.number,
      // @ts-expect-error: there is no such event.
      handle: () => [{ type: "close" }],
    },
  ],
});

defineBehavior({
  stateSchema: Order,
  initial: {},
  events: { placed: Order },
  apply: (state, event) => ({ items: [...state.items, ...event.data.items] }),
  commands: [
    {
      id: "place_order",
      description: "Place an order.",
      inputSchema: Order,
      key: (order) => order.customer,
      handle: (data) => [{ type: "placed", data }],
    },
  ],
});
