// From a JSON Schema to the controls of a form, and from what was typed in them to a value.
import { isObject, type Json, type JsonObject } from "../../api/values.ts";
import { parseField } from "../../text/json.ts";
import type { Fields } from "../../ui/form.tsx";

export interface Control {
  key: string;
  /** Dotted, as the server's `issues` have it. */
  path: string;
  /** Its name in the form. A key may hold a dot, so the path will not do. */
  name: string;
  isRequired: boolean;
  schema: JsonObject;
  shape:
    | { type: "text" | "number" | "integer" | "json" }
    | { type: "choice"; choices: Json[] }
    | { type: "group"; controls: Control[] };
}

/** A schema may refer to itself. Past these, a value is typed as JSON. */
const [DEEPEST, MOST_CONTROLS] = [4, 300];

/** Nothing, if the schema is not of an object with known fields. */
export function controlsOf(root: JsonObject): Control[] | undefined {
  let made = 0;

  function members(schema: JsonObject, path: string[]): Control[] | undefined {
    const { properties, required } = schema;
    if (!isObject(properties) || path.length >= DEEPEST || made + Object.keys(properties).length > MOST_CONTROLS) {
      return undefined;
    }
    made += Object.keys(properties).length;
    return Object.entries(properties).map(([key, part]) => {
      const [own, here] = [resolve(part, root), [...path, key]];
      const isRequired = Array.isArray(required) && required.includes(key) && !("default" in own);
      return {
        key,
        path: here.join("."),
        name: JSON.stringify(here),
        isRequired,
        schema: own,
        shape: shape(own, here),
      };
    });
  }

  function shape(schema: JsonObject, path: string[]): Control["shape"] {
    if (Array.isArray(schema.enum)) return { type: "choice", choices: schema.enum };
    if (schema.const !== undefined) return { type: "choice", choices: [schema.const] };
    if (schema.type === "boolean") return { type: "choice", choices: [true, false] };
    if (schema.type === "string") return { type: "text" };
    if (schema.type === "number" || schema.type === "integer") return { type: schema.type };
    const controls = members(schema, path);
    return controls?.length ? { type: "group", controls } : { type: "json" };
  }

  return members(resolve(root, root), []);
}

/** A control that was left empty gives no field, and nor does an optional group of such. */
export function valueOf(controls: Control[], fields: Fields): JsonObject {
  const pairs = controls.map((control) => [control.key, read(control, fields)] as const);
  return Object.fromEntries(pairs.filter((pair): pair is [string, Json] => pair[1] !== undefined));
}

function read({ name, path, isRequired, shape }: Control, fields: Fields): Json | undefined {
  if (shape.type === "group") {
    const group = valueOf(shape.controls, fields);
    return isRequired || Object.keys(group).length > 0 ? group : undefined;
  }
  if (shape.type === "text") return fields.raw(name) || undefined;
  const text = fields.text(name);
  if (text === undefined) return undefined;
  if (shape.type === "choice") return shape.choices[Number(text)];
  return shape.type === "json" ? parseField(path, text) : Number(text);
}

function resolve(schema: Json, root: JsonObject): JsonObject {
  if (!isObject(schema)) return {};
  const { anyOf, ...rest } = schema;
  const [only, ...others] = Array.isArray(anyOf) ? anyOf.filter((part) => !isObject(part) || part.type !== "null") : [];
  // What may also be null gets the control of its other type.
  if (only !== undefined && others.length === 0) return { ...resolve(only, root), ...rest };
  if (typeof schema.$ref !== "string") return schema;
  const steps = schema.$ref.split("/").slice(1);
  const target = steps.reduce<Json | undefined>((found, step) => (isObject(found) ? found[step] : undefined), root);
  return { ...(isObject(target) && target), ...schema };
}
