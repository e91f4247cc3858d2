import { defineBehavior } from "toolwright";
import * as z from "zod";

const Total = z.object({ total: z.int() });

export default defineBehavior({
  stateSchema: Total,
  initial: { total: 0 },
  events: { added: z.object({}) },
  apply: (state) => ({ total: state.total + 1 }),
  readModel: { id: "totals", description: "Each key's total.", schema: Total, project: (state) => state },
  commands: [
    {
      id: "add",
      description: "Adds events to a key.",
      inputSchema: z.object({ key: z.string(), events: z.int() }),
      key: (input) => input.key,
      handle: ({ events }) => Array.from({ length: events }, () => ({ type: "added", data: {} })),
    },
  ],
});
