import { signal } from "@preact/signals";
import type { Timestamp } from "../api/values.ts";
import { relative } from "../text/format.ts";

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const tick = signal(0);
setInterval(() => (tick.value += 1), 20_000);

export function Time({ at, isExact }: { at: Timestamp; isExact?: boolean }) {
  void tick.value;
  const ms = Date.parse(at);
  return (
    <time dateTime={at} title={isExact ? at : EXACT.format(ms)}>
      {isExact ? EXACT.format(ms) : relative(ms, Date.now())}
    </time>
  );
}
