// The shapes that every part of the API shares.

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** RFC 3339. */
export type Timestamp = string;
export type Role = "user" | "author" | "operator";

export interface LogLine {
  level: "debug" | "info" | "warn" | "error";
  message: string;
}

export interface StackFrame {
  file: string;
  line: number;
  column: number;
  function?: string;
}

export interface Problem {
  code: string;
  message: string;
  hint?: string;
  issues?: { path: string; message: string }[];
  runId?: string;
  callId?: string;
  stack?: StackFrame[];
  step?: { flowName: string; stageName: string; stepName: string; attempt: number };
  entry?: string;
  revision?: number;
  logs?: LogLine[];
  state?: Json;
}
