import type { DryEffect } from "../api/runs.ts";
import { isObject, type Json } from "../api/values.ts";
import { excerpt, number, words } from "../text/format.ts";
import type { IconName } from "../ui/icon.tsx";

/** For each kind: its icon, what it is called, and the fields of its request that tell one from another. */
const KINDS: Record<string, [IconName, string, ...string[]]> = {
  ai: ["model", "Model", "role"],
  tool: ["call", "Tool", "name"],
  call: ["call", "Call"],
  http: ["globe", "HTTP", "method", "url"],
  connector: ["globe", "Connector", "connector"],
  workflow: ["workflow", "Workflow", "name"],
  start: ["workflow", "Start", "name"],
  answer: ["question", "Wait for", "for"],
  timer: ["clock", "Timer", "name"],
  function: ["script", "Code", "code", "initializer"],
  storage: ["data", "Storage", "operation"],
  instance: ["data", "State", "operation", "key"],
  read_model: ["data", "Read model", "id"],
  project: ["data", "Project", "operation"],
  publish: ["promotion", "Publish", "type"],
};

export function describeEffect({ kind, request }: DryEffect): { icon: IconName; title: string } {
  const [icon, name, ...keys] = KINDS[kind] ?? ["dot", words(kind)];
  const details = isObject(request) ? keys.map((key) => excerpt(request[key])) : [];
  return { icon, title: [name, ...details].filter(Boolean).join(" ") };
}

/** A model's turn, as a person would read it. */
export function readTurn(request: Json, reply: Json | undefined) {
  const { text, toolCalls, usage } = isObject(reply) ? reply : {};
  const { inputTokens, outputTokens } = isObject(usage) ? usage : {};
  const calls = Array.isArray(toolCalls) ? toolCalls.filter(isObject) : undefined;
  return {
    prompt: isObject(request) ? request.prompt : request,
    text: isObject(reply) ? text || undefined : reply,
    toolCalls: calls?.map((call) => ({ name: call.name ?? null, arguments: call.arguments ?? null })),
    tokens: usage && `${number(Number(inputTokens ?? 0))} in, ${number(Number(outputTokens ?? 0))} out`,
  };
}
