import type { Standing } from "../api/catalog.ts";
import { call, type Entry } from "../api/client.ts";

export interface Listed extends Entry, Standing {
  tool?: string;
}

const BY_NAME = new Intl.Collator("en", { numeric: true });

export async function listEntries(): Promise<Listed[]> {
  const [{ scripts }, { workflows }] = await Promise.all([call("script_list", {}), call("list_workflows", {})]);
  const entries: Listed[] = [
    ...scripts.map((script) => ({ ...script, kind: "script" as const, name: script.scriptId })),
    ...workflows.map((workflow) => ({ ...workflow, kind: "workflow" as const, name: workflow.flowName })),
  ];
  return entries.sort((one, other) => BY_NAME.compare(one.name, other.name));
}

export function matching(entries: Listed[], text: string): Listed[] {
  const sought = text.toLowerCase();
  const has = (field: string | undefined) => field?.toLowerCase().includes(sought);
  const byName = entries.filter(({ name, tool }) => has(name) || has(tool));
  return [...new Set([...byName, ...entries.filter(({ description }) => has(description))])];
}
