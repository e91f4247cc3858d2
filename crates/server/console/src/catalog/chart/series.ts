// The numbers behind an entry's chart.
import type { Bucket } from "../../api/catalog.ts";
import type { AuditEntry } from "../../api/oversight.ts";

export interface Total {
  revision: number;
  calls: number;
  failures: number;
  meanMs: number;
  slowestMs: number;
}

export interface Mark {
  at: number;
  label: string;
  isRollback: boolean;
  entry: AuditEntry;
}

const COLOURS = 5;

export function seriesClass(revision: number): string {
  return `series-${(revision - 1) % COLOURS}`;
}

export function sum(buckets: Bucket[], amount: (bucket: Bucket) => number): number {
  return buckets.reduce((total, bucket) => total + amount(bucket), 0);
}

/** Newest first. */
export function totals(buckets: Bucket[]): Total[] {
  const byRevision = [...Map.groupBy(buckets, ({ revision }) => revision)].sort(([one], [other]) => other - one);
  return byRevision.map(([revision, own]) => {
    const calls = sum(own, (bucket) => bucket.calls);
    return {
      revision,
      calls,
      failures: sum(own, (bucket) => bucket.failures),
      meanMs: sum(own, (bucket) => bucket.meanMs * bucket.calls) / calls,
      slowestMs: Math.max(...own.map((bucket) => bucket.slowestMs)),
    };
  });
}

/** The releases and rollbacks among audit entries, oldest first. */
export function marks(entries: AuditEntry[], since: number): Mark[] {
  return entries.toReversed().flatMap((entry) => {
    const { action, revision } = entry;
    const labels = { promote: `r${revision} live`, canary: `r${revision} canary`, rollback: `back to r${revision}` };
    const [at, label] = [Date.parse(entry.at), labels[action as keyof typeof labels] as string | undefined];
    return label && at >= since ? [{ at, entry, label, isRollback: action === "rollback" }] : [];
  });
}

/** The least of 2, 4, 6, 8 or 10 times a power of ten that holds `value`. Its half is then a whole number too. */
export function roundUp(value: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.ceil(Math.log10(value || 1)) - 1);
  return Math.max(1, Math.ceil(value / unit)) * unit;
}

export const DAY_MS = 86_400_000;
const TICK_MINUTES = [5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080, 20_160];

/** Round times on the reader's own clock, and about `most` of them at most. */
export function ticks(from: number, to: number, most: number): { step: number; times: number[] } {
  const least = (to - from) / Math.max(3, most);
  const step = TICK_MINUTES.map((minutes) => minutes * 60_000).find((ms) => ms >= least) ?? least;
  const offset = new Date(from).getTimezoneOffset() * 60_000;
  const first = Math.ceil((from - offset) / step) * step + offset;
  return { step, times: Array.from({ length: Math.ceil((to - first) / step) }, (_, index) => first + index * step) };
}
