export type Schema = { [keyword: string]: unknown };
export type Direction = "input" | "output";

/** A schema that is used twice is written out twice, so a short source can describe an enormous one. */
const MOST_VALUES = 20_000;

const HOLDS_ONE = ["items", "additionalProperties", "propertyNames", "contains", "not"];
const HOLDS_MANY = ["properties", "patternProperties", "$defs", "prefixItems", "anyOf", "oneOf", "allOf"];

export function childrenOf(schema: Schema): Schema[] {
  const children = [
    ...HOLDS_ONE.map((keyword) => schema[keyword]),
    ...HOLDS_MANY.flatMap((keyword) => Object.values(schema[keyword] ?? {})),
  ];
  return children.filter((child): child is Schema => typeof child === "object" && child !== null);
}

/** Says in words what no keyword can say safely. It waits beside the description, which a wrapper may yet replace. */
export function addNote(schema: Schema, note: string): void {
  schema.$notes = [...new Set([...((schema.$notes as string[] | undefined) ?? []), note])];
}

export function moveNotesToDescription(schema: Schema): void {
  if (!schema.$notes) return;
  schema.description = [schema.description ?? "", ...(schema.$notes as string[])].join(" ").trim();
  delete schema.$notes;
}

export function refuseIfEnormous(schema: object): void {
  const pending: unknown[] = [schema];
  for (let count = 0; pending.length > 0; count++) {
    if (count > MOST_VALUES) throw new RangeError(`written out in full, it has more than ${MOST_VALUES} parts`);
    const value = pending.pop();
    if (typeof value === "object" && value !== null) Object.values(value).forEach((part) => pending.push(part));
  }
}
