import { defineAgentTool } from "@intloom/workflow-sdk";
import * as z from "zod";
import { entry, state as stateSchema, type State } from "../schemas/entry.ts";

export const readBrief = defineAgentTool({
  id: "read_brief",
  description: "Read the change, the latest entries, your last draft and any objections to it.",
  inputSchema: z.strictObject({}),
  outputSchema: stateSchema.pick({ change: true, recent: true, draft: true, objections: true }).strip(),
  execute: (_input, { state }) => state.value as State,
});

export const saveEntry = defineAgentTool({
  id: "save_entry",
  description: "Save your draft of the entry, in place of any earlier one.",
  inputSchema: entry,
  outputSchema: z.literal("saved"),
  async execute(draft, { state }) {
    await state.update({ ...(state.value as State), draft });
    return "saved" as const;
  },
});
