import * as z from "zod";

export default z.object({ supplier: z.string(), payment: z.string().optional(), note: z.string().optional() });
