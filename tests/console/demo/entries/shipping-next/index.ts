import { defineTool } from "toolwright";
import * as z from "zod";

export default defineTool({
  id: "quote_shipping",
  description: "Quote the price of sending a parcel.",
  inputSchema: z.object({ country: z.string().length(2), grams: z.int().positive() }),
  outputSchema: z.strictObject({ cents: z.int(), days: z.int().optional() }),
  grants: { http: ["rates.carrier.example"], secrets: ["CARRIER_KEY"] },
  async execute({ country, grams }, access) {
    if (country === "DE") return { cents: 450 + Math.ceil(grams / 500) * 80 };
    // Rates abroad change weekly, so the carrier is asked.
    const response = await fetch(`https://rates.carrier.example/${country}?grams=${grams}`, {
      headers: { authorization: `Bearer ${access.secret("CARRIER_KEY")}` },
    });
    return response.json();
  },
});
