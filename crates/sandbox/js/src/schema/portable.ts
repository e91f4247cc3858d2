// Rewrites a JSON Schema into what every client takes, and no validator reads more strictly than Zod.
import { addNote, childrenOf, type Direction, moveNotesToDescription, refuseIfEnormous, type Schema } from "./tree.ts";

const ANNOTATIONS = new Set(["title", "description", "default", "examples", "deprecated", "readOnly"]);

/** Validators refuse a URL that is not ASCII, and a duration with a fraction. */
const STRICTER_FORMATS = new Set<unknown>(["uri", "duration"]);

/** No part of `root` may be shared, so that each is rewritten once. */
export function makePortable(root: Schema, io: Direction): Schema {
  return rewrite(root, (schema) => {
    loosenValues(schema, io);
    if (schema.prefixItems) loosenTuple(schema, io);
    moveNotesToDescription(schema);
  });
}

/** The same, with what `makePortable` gives up and the gates of a release must compare. No client is shown it. */
export function makeComparable(root: Schema, io: Direction): Schema {
  return rewrite(root, (schema) => {
    if (io === "output") {
      // Only its types are compared.
      loosenValues(schema, io);
      moveNotesToDescription(schema);
    } else if (schema.$notes) {
      schema.rules = schema.$notes;
      delete schema.$notes;
    }
  });
}

function rewrite(root: Schema, loosen: (schema: Schema) => void): Schema {
  const visit = (schema: Schema): void => {
    childrenOf(schema).forEach(visit);
    loosen(schema);
    respell(schema);
  };
  openIntersections(root);
  visit(root);
  return root;
}

/** Zod pools the keys of an intersection's sides, at every depth. In `allOf`, each side would refuse the other's. */
function openIntersections(root: Schema): void {
  const opened = new Set<Schema>();
  const open = (schema: Schema | undefined): void => {
    if (!schema || opened.has(schema)) return;
    opened.add(schema);
    if (schema.additionalProperties === false) delete schema.additionalProperties;
    delete schema.propertyNames;
    childrenOf(schema).forEach(open);
    if (typeof schema.$ref !== "string") return;
    const definitions = root.$defs as Record<string, Schema> | undefined;
    open(schema.$ref === "#" ? root : definitions?.[schema.$ref.replace("#/$defs/", "")]);
  };
  const search = (schema: Schema): void => {
    (schema.allOf as Schema[] | undefined)?.forEach(open);
    childrenOf(schema).forEach(search);
  };
  search(root);
}

function respell(schema: Schema): void {
  if (Array.isArray(schema.allOf)) {
    const members = schema.allOf.filter((member: Schema) => Object.keys(member).length > 0);
    if (members.length > 0) schema.allOf = members;
    else delete schema.allOf;
  }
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
}

/** A client throws away an output that its validator refuses, and validators differ on each of these. */
function loosenValues(schema: Schema, io: Direction): void {
  if (schema.format && (io === "output" || STRICTER_FORMATS.has(schema.format))) {
    addNote(schema, `Format: ${schema.format}.`);
    delete schema.format;
  }
  if (schema.multipleOf && (io === "output" || !Number.isInteger(schema.multipleOf))) {
    addNote(schema, `A multiple of ${schema.multipleOf}.`);
    delete schema.multipleOf;
  }
  if (io === "output") {
    delete schema.pattern;
    delete schema.patternProperties;
  }
}

/** The two drafts share no way to type a position, so `items` takes any of the types. Zod still enforces the order. */
function loosenTuple(schema: Schema, io: Direction): void {
  const positions = schema.prefixItems as Schema[];
  const all = schema.items ? [...positions, schema.items] : positions;
  const distinct = [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
  schema.items = distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
  if (distinct.length > 1) {
    const order = positions.map((item) => item.description ?? [item.type ?? "any"].flat().join(" or "));
    addNote(schema, `In order: ${order.join(", ")}.`);
  }
  // The host repairs arguments by `prefixItems`. Keeping it doubles a tuple, and so one within it again.
  if (io === "input" && positions.length > 0) refuseIfEnormous(schema);
  else delete schema.prefixItems;
}
