import type { Json } from "../api/values.ts";

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const number = (value: number) => NUMBER.format(value);
export const compact = (value: number) => COMPACT.format(value);
export const count = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (part: number, whole: number) => `${number(whole ? (100 * part) / whole : 0)}%`;

export function duration(ms: number): string {
  if (ms === 0) return "<1 ms";
  if (ms < 1000) return `${number(ms)} ms`;
  if (ms < MINUTE) return `${number(ms / 1000)} s`;
  if (ms < HOUR) return `${number(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${number(ms / HOUR)} h` : `${number(ms / DAY)} days`;
}

export function relative(at: number, now: number): string {
  const ms = Math.abs(now - at);
  if (ms < MINUTE) return at > now + 5000 ? "within a minute" : "just now";
  const [hours, days] = [Math.round(ms / HOUR), Math.round(ms / DAY)];
  const span = ms < HOUR ? `${Math.floor(ms / MINUTE)} min` : hours < 24 ? `${hours} h` : count(days, "day");
  return at > now ? `in ${span}` : `${span} ago`;
}

/** `rolled_back`, `NEW_GRANTS` or `callsPerMinute`, as the start of a sentence. */
export function words(identifier: string): string {
  const spaced = identifier.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1).toLowerCase();
}

/** Enough of a value for one line of a table. */
export function excerpt(value: Json | undefined): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

/** Ids begin with their time, so it is the end that tells them apart. */
export function shortId(id: string): string {
  return id.slice(-8);
}
