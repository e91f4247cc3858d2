// What the linker says of a `.proto` file. It is stored with each program, so a format only ever gains optional keys.

export interface FileDescription {
  format: number;
  /** By full name, with a leading dot: `.shop.Order.Item`. */
  types: Record<string, MessageDescription | EnumDescription>;
}

export interface MessageDescription {
  fields: FieldDescription[];
  oneofs?: OneofDescription[];
  /** The short names of the messages and enums inside it. */
  nested?: string[];
  comment?: string;
}

export interface FieldDescription {
  name: string;
  jsonName?: string;
  /** A scalar as the language spells it, or a full name. For a map, the type of its values. */
  type: string;
  /** The type of a map's keys. */
  key?: string;
  /** A field with neither this nor `key` has a `default`. */
  label?: "optional" | "required" | "repeated";
  default?: unknown;
  deprecated?: boolean;
  comment?: string;
}

export interface OneofDescription {
  fields: string[];
  comment?: string;
}

export interface EnumDescription {
  values: { name: string; number: number; comment?: string }[];
  comment?: string;
}
