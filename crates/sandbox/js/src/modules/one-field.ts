// A State's schema, for a write that changes one field of it.
import { type ZodObject, type ZodReadonly, type ZodType, unknown } from "toolwright:zod";

/** The other fields have been through their transforms already, and are left as they are. Refinements still hold. */
export function parsingOnly(field: string, schema: ZodType): ZodType {
  if (schema.def.type === "readonly") return parsingOnly(field, (schema as ZodReadonly<ZodType>).unwrap());
  if (schema.def.type !== "object") return schema;
  const object = schema as ZodObject;
  const parts = Object.entries(object.shape).map(([key, part]) => [key, key === field ? part : unknown().optional()]);
  return object.clone({ ...object.def, shape: Object.fromEntries(parts) });
}
