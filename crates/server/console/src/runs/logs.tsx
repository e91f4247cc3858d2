import type { LogLine } from "../api/values.ts";
import { Value } from "../ui/code.tsx";

export function Logs({ lines }: { lines: LogLine[] | undefined }) {
  if (!lines?.length) return null;
  return <Value label="Logs" value={lines.map(({ level, message }) => `${level.padEnd(5)} ${message}`).join("\n")} />;
}
