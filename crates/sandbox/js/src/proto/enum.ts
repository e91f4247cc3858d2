import { core, ZodEnum } from "toolwright:zod";
import type { EnumDescription } from "./description.ts";

interface EnumDefinition extends core.$ZodEnumDef {
  /** From each number, and each alias, to the first name with that number. */
  names: Map<unknown, string>;
}

const ProtoEnum = core.$constructor<ZodEnum, EnumDefinition>("ProtoEnum", (schema, def) => {
  ZodEnum.init(schema, def);
  const { parse } = schema._zod;
  schema._zod.parse = (payload, context) => {
    payload.value = def.names.get(payload.value) ?? payload.value;
    return parse(payload, context);
  };
});

export function enumOf({ values, comment }: EnumDescription): ZodEnum {
  const names = new Map<unknown, string>();
  for (const { name, number } of values) {
    const first = names.get(number) ?? name;
    names.set(number, first).set(name, first);
  }
  const entries = Object.fromEntries(values.map(({ name }) => [name, name]));
  const schema = new ProtoEnum({ type: "enum", entries, names });
  const meanings = values.filter((value) => value.comment).map((value) => `${value.name}: ${value.comment}`);
  const description = [comment, ...meanings].filter(Boolean).join("\n");
  return description ? schema.describe(description) : schema;
}
