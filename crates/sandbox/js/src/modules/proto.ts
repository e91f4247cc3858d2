// Builds Zod schemas for the modules that the linker makes of `.proto` files. Stored programs import `define`.
import type { ZodType } from "toolwright:zod";
import type { FileDescription } from "../proto/description.ts";
import { enumOf } from "../proto/enum.ts";
import { messageOf } from "../proto/message.ts";
import { SCALARS } from "../proto/scalars.ts";
import { wellKnownTypes } from "../proto/well-known.ts";

const FORMAT = 1;

// A context holds one program, and the linker allows a program only one type with each full name.
const descriptions = new Map<string, FileDescription["types"][string]>([[".google.protobuf.Empty", { fields: [] }]]);
const schemas = new Map([...Object.entries(SCALARS), ...wellKnownTypes(lookup)]);

/** Adds a file's types to those of the files that it imports. The function gives the schema for a full name. */
export function define({ format, types }: FileDescription): (name: string) => ZodType {
  if (format !== FORMAT) throw new Error("its `.proto` files were compiled by a newer version of Toolwright");
  for (const [name, description] of Object.entries(types)) descriptions.set(name, description);
  return resolve;
}

function resolve(name: string): ZodType {
  return lookup(name)!;
}

function lookup(name: string): ZodType | undefined {
  const description = descriptions.get(name);
  if (!description || schemas.has(name)) return schemas.get(name);
  const schema = "values" in description ? enumOf(description) : messageOf(description, resolve);
  schemas.set(name, schema);
  for (const inner of ("nested" in description && description.nested) || []) {
    // A nested message named `parse` must not hide the method.
    if (!(inner in schema)) Object.defineProperty(schema, inner, { get: () => resolve(`${name}.${inner}`) });
  }
  return schema;
}
