// Zod's JSON Schema, in a form that breaks no client and refuses nothing that Zod takes or gives.
import { globalRegistry, toJSONSchema, type ZodType } from "toolwright:zod";
import { allowAlso, correct, definitionOf, hasComputedFallback, mayGiveUndefined } from "../schema/corrections.ts";
import { makeComparable, makePortable } from "../schema/portable.ts";
import { type Direction, refuseIfEnormous, type Schema } from "../schema/tree.ts";

type Path = (string | number)[];

export interface Conversion {
  schema: Schema;
  /** Present if `schema` leaves out something that Zod enforces. */
  exact?: Schema;
  /** The types that JSON cannot carry. */
  unrepresentable: { path: string[]; message: string; hint: string }[];
}

const INSTEAD_OF_A_TYPE = "input is JSON: take a string or a number, such as `z.iso.datetime()`, and `.transform()` it";
const INSTEAD_OF_A_FILE = "use the file's content: `z.string()` for text, or `z.base64()`";

/** Zod makes a reference of each schema that has an id. With ids hidden, it does so only for recursion. */
const metadataWithoutIds = {
  get(schema: ZodType): object {
    const { id: _id, ...rest } = globalRegistry.get(schema) ?? {};
    return rest;
  },
} as unknown as typeof globalRegistry;

export function convert(root: ZodType, io: Direction): Conversion {
  const faults: { path: Path; message: string; hint: string }[] = [];
  const preprocessed: Path[] = [];
  const { $schema: _dialect, ...converted }: Schema = toJSONSchema(root, {
    io,
    metadata: metadataWithoutIds,
    unrepresentable({ zodSchema, path, message }) {
      const def = definitionOf(zodSchema);
      // A coercion starts from JSON, and a fallback that cannot be written is only left out.
      const worksOnJson = ("coerce" in def && def.coerce) || ["default", "prefault", "catch"].includes(def.type);
      if (io === "input" && !worksOnJson) faults.push({ path, message, hint: INSTEAD_OF_A_TYPE });
      return "any";
    },
    override({ zodSchema, path, jsonSchema }) {
      const def = definitionOf(zodSchema);
      if (def.type === "file") faults.push({ path, message: "JSON cannot carry a File", hint: INSTEAD_OF_A_FILE });
      if (io === "input" && def.type === "pipe" && definitionOf(def.in).type === "transform") preprocessed.push(path);
      correct(jsonSchema, zodSchema, io);
      // The root is visited last, while a schema that is used twice is still one object.
      if (path.length === 0) refuseIfEnormous(jsonSchema);
    },
  });
  const { $defs, ...top } = converted;
  const schema = { ...expose(top, $defs as Record<string, Schema>), ...($defs ? { $defs } : {}) };
  if (io === "output" && mayGiveUndefined(root) && !takesNull(schema)) allowAlso(schema, { type: "null" });

  const unrepresentable = faults
    .filter(({ path }) => !preprocessed.some((start) => start.every((segment, at) => path[at] === segment)))
    .map(({ path, message, hint }) => ({ path: propertiesAlong(path), message, hint }));
  const json = JSON.stringify(schema);
  const [portable, exact] = [makePortable(JSON.parse(json), io), makeComparable(JSON.parse(json), io)];
  return { schema: portable, unrepresentable, ...(JSON.stringify(exact) !== JSON.stringify(portable) && { exact }) };
}

/** Zod's own draft 7, which is what the author of a package expects an Agent to be shown. */
export function toDraft7(root: ZodType, io: Direction): Conversion {
  const unrepresentable: Conversion["unrepresentable"] = [];
  const schema: Schema = toJSONSchema(root, {
    target: "draft-7",
    io,
    unrepresentable({ path, message }) {
      if (io === "input") unrepresentable.push({ path: propertiesAlong(path), message, hint: INSTEAD_OF_A_TYPE });
      return "any";
    },
    override({ zodSchema, path, jsonSchema }) {
      if (hasComputedFallback(zodSchema)) delete jsonSchema.default;
      if (path.length === 0) refuseIfEnormous(jsonSchema);
    },
  });
  return { schema, unrepresentable };
}

function takesNull(schema: Schema): boolean {
  if (schema.anyOf) return (schema.anyOf as Schema[]).some(takesNull);
  if (["enum", "const", "oneOf", "allOf", "$ref", "not"].some((keyword) => keyword in schema)) return false;
  return [schema.type ?? "null"].flat().includes("null");
}

function propertiesAlong(path: Path): string[] {
  const names = [];
  for (let at = 0; at < path.length; at++) {
    if (path[at] === "properties") names.push(String(path[++at]));
  }
  return names;
}

/** Clients look for `type` and `properties` at the root, so a reference or an intersection there is spelled out. */
function expose(schema: Schema, definitions: Record<string, Schema> | undefined): Schema {
  const { $ref, ...besideReference } = schema;
  const target = typeof $ref === "string" ? definitions?.[$ref.replace("#/$defs/", "")] : undefined;
  if (target) return expose({ ...target, ...besideReference }, definitions);

  const { allOf, ...besideMembers } = schema;
  const members = (allOf as Schema[] | undefined)?.map((member) => expose(member, definitions));
  return members?.every((member) => member.type === "object") ? { ...merge(members), ...besideMembers } : schema;
}

function merge(objects: Schema[]): Schema {
  const properties = new Map<string, unknown>();
  for (const [name, property] of objects.flatMap((object) => Object.entries(object.properties ?? {}))) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), property] } : property);
  }
  const required = [...new Set(objects.flatMap((object) => object.required ?? []))];
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    // Zod refuses a key only if every side of the intersection does.
    ...(objects.every((object) => object.additionalProperties === false) && { additionalProperties: false }),
  };
}
