// Turns a script's default export into JSON. The worker judges it, since only it knows the source's lines.
import type { Conversion } from "toolwright:json-schema";
import type { ZodType } from "toolwright:zod";
import { type Behavior, isBehavior, startingState } from "./behavior/fold.ts";
import { messageOf, stringifyReport } from "./failure.ts";
import { issuesOf } from "./issues.ts";
import { encode, kindOf, NotJson } from "./json.ts";
import { lazy } from "./lazy.ts";

/** Mirrors `Field` in the worker. */
export interface Field {
  kind: string;
  content:
    | "function"
    | "parser"
    | "other"
    | { json: string }
    | { notJson: NotJson }
    | { schema: { json: string; exact: string | undefined; unrepresentable: Conversion["unrepresentable"] } }
    | { badSchema: string }
    | { fields: Record<string, Field> }
    | { items: Field[] };
}

/** Describes a value that is what its place calls for. Any other value is described as plain data. */
type Shape = (value: unknown) => Field["content"] | undefined;

const parser: Shape = (value) => (isZod(value) ? "parser" : undefined);
const SCHEMAS = { inputSchema: advertised("input"), outputSchema: advertised("output") };
const TOOL = objectOf(SCHEMAS, ["execute"]);
const BEHAVIOR = objectOf(
  {
    stateSchema: parser,
    events: recordOf(parser),
    readModel: objectOf({ schema: advertised("output") }, ["project"]),
    commands: listOf(objectOf(SCHEMAS, ["key", "handle", "respond"])),
    signals: recordOf(undefined),
    subscriptions: recordOf(objectOf({}, ["key", "handle"])),
  },
  ["apply"],
);

/** Mirrors `Described` in the worker. */
export function describe(definition: unknown): string {
  if (!isRecord(definition)) {
    return JSON.stringify({ notATool: isZod(definition) ? "a Zod schema" : kindOf(definition) });
  }
  if (!isBehavior(definition)) return JSON.stringify({ tool: TOOL(definition) });
  const initialFlaw = flawOfInitial(definition)?.toWellFormed();
  return JSON.stringify({ behavior: { ...(BEHAVIOR(definition) as object), initialFlaw } });
}

/** The issues of each input, as JSON. A parser that throws gives no verdict: it may only need a timer. */
export async function judgeInputs(definition: object, command: number, inputs: unknown[]): Promise<string> {
  const tool = isBehavior(definition) ? definition.commands?.[command] : definition;
  const { inputSchema } = tool as { inputSchema: ZodType };
  const verdicts = [];
  for (const input of inputs) {
    // oxlint-disable-next-line no-await-in-loop -- A context serves one call at a time, and parsers may rely on it.
    const parsed = await inputSchema.safeParseAsync(input).catch(() => undefined);
    verdicts.push(parsed?.error ? issuesOf(parsed.error) : []);
  }
  return stringifyReport(verdicts);
}

export function schemaContent(convert: () => Conversion): Field["content"] {
  try {
    const { schema, exact, unrepresentable } = convert();
    // A schema travels and is stored like any other value, and is held to the same rules.
    return { schema: { json: encode(schema), exact: exact && encode(exact), unrepresentable } };
  } catch (error) {
    if (error instanceof NotJson) return { badSchema: `it ${error.problem}` };
    return { badSchema: error instanceof Error ? error.message : String(error) };
  }
}

function flawOfInitial(behavior: Behavior): string | undefined {
  try {
    if (isZod(behavior.stateSchema) && behavior.initial !== undefined) startingState(behavior, undefined);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function advertised(direction: "input" | "output"): Shape {
  return (value) => (isZod(value) ? schemaContent(() => lazy("json-schema").convert(value, direction)) : undefined);
}

/** In an instance of a class, the `methods` are inherited. */
function objectOf(shapes: Record<string, Shape>, methods: string[]): Shape {
  return (value) => fieldsOf(value, methods, (key) => (Object.hasOwn(shapes, key) ? shapes[key] : undefined));
}

function recordOf(shape: Shape | undefined): Shape {
  return (value) => fieldsOf(value, [], () => shape);
}

function listOf(shape: Shape): Shape {
  return (value) => (Array.isArray(value) ? { items: Array.from(value, (item) => fieldOf(item, shape)) } : undefined);
}

function fieldsOf(object: unknown, methods: string[], shapeOf: (key: string) => Shape | undefined): ReturnType<Shape> {
  if (!isRecord(object)) return undefined;
  const fields = [...new Set([...Object.keys(object), ...methods])]
    .map((key) => [key, Reflect.get(object, key)] as const)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, fieldOf(value, shapeOf(key))]);
  return { fields: Object.fromEntries(fields) };
}

function fieldOf(value: unknown, shape: Shape | undefined): Field {
  return { kind: kindOf(value), content: shape?.(value) ?? contentOf(value) };
}

function contentOf(value: unknown): Field["content"] {
  if (typeof value === "function") return "function";
  try {
    return { json: encode(value) };
  } catch (error) {
    if (error instanceof NotJson) return { notJson: error };
    throw error;
  }
}

function isRecord(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || value instanceof Promise || isZod(value));
}

export function isZod(value: unknown): value is ZodType {
  return typeof value === "object" && value !== null && "_zod" in value && "safeParseAsync" in value;
}
