// Zod's JSON Schema, in the subset that every client takes and that drafts 7 and 2020-12 read alike.
import { globalRegistry, toJSONSchema, type ZodType } from "toolwright:zod";

type Schema = { [keyword: string]: unknown };

export interface Conversion {
  schema: Schema;
  /** The types that JSON cannot carry. */
  unrepresentable: { path: string[]; message: string }[];
}

/** A schema that is used twice is written out twice, so a short source can describe an enormous one. */
const MOST_VALUES = 20_000;

const ANNOTATIONS = new Set(["title", "description", "default", "examples", "deprecated", "readOnly"]);
const HOLDS_ONE = ["items", "additionalProperties", "propertyNames", "contains", "not"];
const HOLDS_MANY = ["properties", "patternProperties", "$defs", "prefixItems", "anyOf", "oneOf", "allOf"];

/** Zod makes a reference of each schema that has an id. With ids hidden, it does so only for recursion. */
const metadataWithoutIds = {
  get(schema: ZodType): object {
    const { id: _id, ...rest } = globalRegistry.get(schema) ?? {};
    return rest;
  },
} as unknown as typeof globalRegistry;

export function convert(root: ZodType, io: "input" | "output"): Conversion {
  const unrepresentable: Conversion["unrepresentable"] = [];
  const { $schema: _dialect, ...converted }: Schema = toJSONSchema(root, {
    io,
    metadata: metadataWithoutIds,
    unrepresentable({ path, message }) {
      if (io === "input") unrepresentable.push({ path: propertiesAlong(path), message });
      return "any";
    },
    // The root is visited last, while a schema that is used twice is still one object.
    override({ path, jsonSchema }) {
      if (path.length === 0) refuseIfEnormous(jsonSchema);
    },
  });
  const { $defs, ...top } = converted;
  const schema = { ...expose(top, $defs as Record<string, Schema>), ...($defs ? { $defs } : {}) };
  // The copy shares nothing, so each subschema is rewritten once.
  return { schema: makePortable(JSON.parse(JSON.stringify(schema))), unrepresentable };
}

function propertiesAlong(path: (string | number)[]): string[] {
  const names = [];
  for (let at = 0; at < path.length; at++) {
    if (path[at] === "properties") names.push(String(path[++at]));
  }
  return names;
}

function refuseIfEnormous(schema: object): void {
  const pending: unknown[] = [schema];
  for (let count = 0; pending.length > 0; count++) {
    if (count > MOST_VALUES) throw new RangeError(`written out in full, it has more than ${MOST_VALUES} parts`);
    const value = pending.pop();
    if (typeof value === "object" && value !== null) Object.values(value).forEach((part) => pending.push(part));
  }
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

function makePortable(schema: Schema): Schema {
  const children = [
    ...HOLDS_ONE.map((keyword) => schema[keyword]),
    ...HOLDS_MANY.flatMap((keyword) => Object.values(schema[keyword] ?? {})),
  ];
  for (const child of children) {
    if (typeof child === "object" && child !== null) makePortable(child as Schema);
  }
  if (schema.prefixItems) loosenTuple(schema);
  // Loosened branches may overlap, and more clients take `anyOf`.
  if (schema.oneOf && !schema.anyOf) {
    schema.anyOf = schema.oneOf;
    delete schema.oneOf;
  }
  // Draft 7 ignores whatever stands beside a reference.
  if (schema.$ref && Object.keys(schema).some((keyword) => keyword !== "$ref" && !ANNOTATIONS.has(keyword))) {
    schema.allOf = [{ $ref: schema.$ref }, ...((schema.allOf as Schema[] | undefined) ?? [])];
    delete schema.$ref;
  }
  return schema;
}

/** The two drafts share no way to type a position, so the order moves to the description. Zod still enforces it. */
function loosenTuple(schema: Schema): void {
  const positions = schema.prefixItems as Schema[];
  const all = schema.items ? [...positions, schema.items] : positions;
  const distinct = [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
  delete schema.prefixItems;
  schema.items = distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
  if (distinct.length > 1) {
    const order = positions.map((item) => item.description ?? [item.type ?? "any"].flat().join(" or "));
    schema.description = `${schema.description ?? ""} In order: ${order.join(", ")}.`.trim();
  }
}
