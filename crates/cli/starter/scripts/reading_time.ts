import { defineTool } from "toolwright";
import * as z from "zod";

const WORDS_PER_MINUTE = 200;

export default defineTool({
  id: "reading_time",
  description: "Estimate how many minutes it takes to read a number of words.",
  inputSchema: z.strictObject({ words: z.int().nonnegative() }),
  outputSchema: z.strictObject({ minutes: z.int() }),
  examples: [{ input: { words: 1000 }, output: { minutes: 5 } }],
  execute: ({ words }) => ({ minutes: Math.ceil(words / WORDS_PER_MINUTE) }),
});
