import type { Json } from "../api/values.ts";

/** What was typed into a field that takes JSON. The error names the field. */
export function parseField(label: string, text: string | undefined): Json | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text) as Json);
  } catch (error) {
    throw new Error(`${label} is not JSON: ${error instanceof Error ? error.message : ""}`, { cause: error });
  }
}

export function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

/** Lays out text that is a JSON object or array. It is not parsed and printed, which would round its long numbers. */
export function indentJson(text: string): string | undefined {
  if (!/^\s*[[{]/.test(text) || typeof jsonOrText(text) === "string") return undefined;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
    if (token === "{" || token === "[" || token === ",") return token + newLine();
    if (token === "}" || token === "]") return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
}
