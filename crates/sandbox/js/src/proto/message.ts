// A message is a strict Zod object, with `.shape` and `.extend()`, that first puts its input's keys in order.
import { array, core, globalRegistry, never, ZodObject, type ZodType } from "toolwright:zod";
import type { FieldDescription, MessageDescription, OneofDescription } from "./description.ts";
import { isRecord, mismatch, refuse } from "./leaf.ts";
import { mapOf } from "./map.ts";
import { HOLD_NULL } from "./well-known.ts";

type Resolve = (type: string) => ZodType;

interface MessageDefinition extends core.$ZodObjectDef {
  /** By both of their names. */
  fields: Map<string, FieldDescription>;
  oneofs: OneofDescription[];
}

const ProtoMessage = core.$constructor<ZodObject, MessageDefinition>("ProtoMessage", (schema, def) => {
  ZodObject.init(schema, def);
  const { parse } = schema._zod;
  schema._zod.parse = (payload, context) => {
    if (!isRecord(payload.value)) {
      mismatch(payload, "an object", payload.value);
      return payload;
    }
    const given = (payload.value = fieldsThatAreSet(payload.value, def.fields));
    for (const oneof of def.oneofs) {
      const [first, ...others] = oneof.fields.filter((name) => name in given);
      for (const name of others) refuse(payload, `\`${first}\` is set too. ${ruleOf(oneof)}`, [name]);
    }
    return parse(payload, context);
  };
});

export function messageOf({ fields, oneofs = [], comment }: MessageDescription, resolve: Resolve): ZodObject {
  const oneofOf = new Map(oneofs.flatMap((oneof) => oneof.fields.map((name) => [name, oneof])));
  // A field's type may be this message, or one that the script never uses.
  const shape = {};
  for (const field of fields) {
    let schema: ZodType | undefined;
    const get = (): ZodType => (schema ??= fieldOf(field, oneofOf.get(field.name), resolve));
    Object.defineProperty(shape, field.name, { get, enumerable: true });
  }
  const byName = new Map(fields.map((field) => [field.jsonName ?? field.name, field]));
  for (const field of fields) byName.set(field.name, field);

  const schema = new ProtoMessage({ type: "object", shape, catchall: never(), fields: byName, oneofs });
  if (comment) globalRegistry.add(schema, { description: comment });
  return schema;
}

/** Under their names in the `.proto` file. Of two spellings of one field, ProtoJSON keeps the last. */
function fieldsThatAreSet(input: Record<string, unknown>, fields: MessageDefinition["fields"]): object {
  // With a prototype, a field named `constructor` would always be set.
  const given: Record<string, unknown> = Object.create(null);
  for (const key of Object.keys(input)) {
    const [field, value] = [fields.get(key), input[key]];
    if (!field) given[key] = value;
    else if (value === null && !holdsNull(field)) delete given[field.name];
    else if (value !== undefined) given[field.name] = value;
  }
  return given;
}

function holdsNull({ type, key, label }: FieldDescription): boolean {
  return HOLD_NULL.has(type) && !key && label !== "repeated";
}

function fieldOf(field: FieldDescription, oneof: OneofDescription | undefined, resolve: Resolve): ZodType {
  const type = resolve(field.type);
  const schema = withCardinality(type, field);
  const isCollection = field.key || field.label === "repeated";
  // A oneof is said in words: clients refuse a tool whose input is a union, or has `not` at its root.
  const notes = [field.comment, !isCollection && type.description, oneof?.comment, oneof && ruleOf(oneof)];
  const description = notes.filter(Boolean).join("\n");
  const meta = { ...(description && { description }), ...(field.deprecated && { deprecated: true }) };
  return description || field.deprecated ? schema.meta(meta) : schema;
}

function withCardinality(type: ZodType, field: FieldDescription): ZodType {
  if (field.key) return mapOf(field.key, type).default({});
  switch (field.label) {
    case "repeated":
      return array(type).default([]);
    case "optional":
      return type.optional();
    case "required":
      return type.nonoptional();
    default:
      return type.default(type.parse(field.default));
  }
}

function ruleOf({ fields }: OneofDescription): string {
  return `Set at most one of: ${fields.join(", ")}.`;
}
