// Turns a package's exports into JSON. The worker judges them, since only it knows where the YAML mentions them.
import type { ZodType } from "toolwright:zod";
import type { Direction } from "../schema/tree.ts";
import { type Field, schemaContent } from "./definition.ts";
import { kindOf } from "./json.ts";
import { lazy } from "./lazy.ts";

/** Mirrors `Expected` in the model. */
type Expected = "Code" | "Initializer" | "StateSchema" | "OutputSchema" | "Tool";

/** Mirrors `Described` in the worker. */
type Described = { value: Field } | { tool: Record<string, Field> };

const PARSERS = ["parse", "safeParse", "safeParseAsync"];

export function describePackage(exports: Record<string, unknown>, wanted: [string, Expected][]): string {
  return JSON.stringify(wanted.map(([name, expected]) => describeExport(exports[name], expected)));
}

function describeExport(value: unknown, expected: Expected): Described {
  if (expected !== "Tool" || !isObject(value) || isSchema(value) || Array.isArray(value) || value instanceof Promise) {
    return { value: fieldOf(value, expected === "OutputSchema" ? "input" : undefined) };
  }
  const tool = {
    id: fieldOf(value.id),
    description: fieldOf(value.description),
    inputSchema: fieldOf(value.inputSchema, "input"),
    outputSchema: fieldOf(value.outputSchema, "output"),
    execute: fieldOf(value.execute),
  };
  return { tool };
}

/** A schema is written out only if it is to be `advertised`. */
function fieldOf(value: unknown, advertised?: Direction): Field {
  if (isSchema(value)) {
    const content = advertised ? schemaContent(() => lazy("json-schema").toDraft7(value, advertised)) : "parser";
    return { kind: "a Zod schema", content };
  }
  const kind = kindOf(value).toWellFormed();
  if (typeof value === "string") return { kind, content: { json: JSON.stringify(value.toWellFormed()) } };
  return { kind, content: typeof value === "function" ? "function" : "other" };
}

function isSchema(value: unknown): value is ZodType {
  return isObject(value) && "~standard" in value && PARSERS.every((name) => typeof value[name] === "function");
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
