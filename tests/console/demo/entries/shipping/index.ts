import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "quote_shipping",
  description: "Quote the price of sending a parcel.",
  inputSchema: z.object({ country: z.string().length(2), grams: z.int().positive() }),
  outputSchema: z.strictObject({ cents: z.int() }),
  execute({ country, grams }) {
    const base = country === "DE" ? 450 : 1200;
    return { cents: base + Math.ceil(grams / 500) * 80 };
  },
});
