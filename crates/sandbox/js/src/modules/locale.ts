// Sorting follows ICU in any locale. Formatting is en-US in UTC, and refuses what it cannot do as Node would.
import host from "toolwright:host";
import { wellFormed } from "../text.ts";

type Locales = string | string[] | undefined;
type Options = Record<string, unknown> | undefined;

/** A sort asks for the same collator again and again. */
let latest: { settings: string; compare: (left: string, right: string) => number } | undefined;

export function localeCompare(this: string, other: unknown, locales?: Locales, options?: Options): number {
  const isPlain = locales === undefined && options === undefined;
  const settings = isPlain ? "{}" : JSON.stringify({ ...options, locale: firstOf(locales) });
  if (latest?.settings !== settings) latest = { settings, compare: host.createCollator(settings) };
  return latest.compare(wellFormed(this), wellFormed(other));
}

export function toLocaleLowerCase(this: string, locales?: Locales): string {
  refuseSpecialCasing(locales);
  return String(this).toLowerCase();
}

export function toLocaleUpperCase(this: string, locales?: Locales): string {
  refuseSpecialCasing(locales);
  return String(this).toUpperCase();
}

export function formatNumber(this: number | bigint, locales?: Locales, options?: Options): string {
  refuseOthers(locales, options, ["minimumFractionDigits", "maximumFractionDigits", "useGrouping"]);
  const fewest = Math.trunc(Number(options?.minimumFractionDigits ?? 0));
  const most = Math.trunc(Number(options?.maximumFractionDigits ?? Math.max(fewest, 3)));
  if (!(fewest >= 0 && fewest <= most && most <= 100)) throw new RangeError("the fraction digits are out of range");
  if (![undefined, true, false].includes(options?.useGrouping as boolean)) refuse("this value of `useGrouping`");

  const value = this.valueOf();
  if (Number.isNaN(value)) return "NaN";
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (value === Infinity || value === -Infinity) return `${sign}∞`;

  const digits = String(scaled(value < 0 ? -value : value, most)).padStart(most + 1, "0");
  const whole = digits.slice(0, digits.length - most);
  const fraction = digits.slice(whole.length).replace(/0+$/, "").padEnd(fewest, "0");
  const grouped = options?.useGrouping === false ? whole : whole.replace(/\B(?=(\d{3})+$)/g, ",");
  return sign + grouped + (fraction && `.${fraction}`);
}

export function formatList(this: ArrayLike<unknown>, locales?: Locales, options?: Options): string {
  type Formattable = { toLocaleString(locales: Locales, options: Options): string } | null | undefined;
  return Array.from(this, (item) => (item as Formattable)?.toLocaleString(locales, options) ?? "").join(",");
}

export function formatDate(this: Date, locales?: Locales, options?: Options): string {
  if (!isFormattable(this, locales, options)) return "Invalid Date";
  const year = this.getUTCFullYear();
  return `${this.getUTCMonth() + 1}/${this.getUTCDate()}/${year > 0 ? year : 1 - year}`;
}

export function formatTime(this: Date, locales?: Locales, options?: Options): string {
  if (!isFormattable(this, locales, options)) return "Invalid Date";
  const hours = this.getUTCHours();
  const minutesAndSeconds = this.toISOString().slice(-10, -5);
  return `${hours % 12 || 12}:${minutesAndSeconds} ${hours < 12 ? "AM" : "PM"}`;
}

export function formatDateAndTime(this: Date, locales?: Locales, options?: Options): string {
  if (!isFormattable(this, locales, options)) return "Invalid Date";
  return `${formatDate.call(this)}, ${formatTime.call(this)}`;
}

/** `magnitude` times 10 ** `places`, rounded half up from its shortest decimal form, which is how ICU rounds. */
function scaled(magnitude: number | bigint, places: number): bigint {
  const [mantissa = "", exponent = "0"] = String(magnitude).split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = BigInt(whole + fraction);
  const shift = Number(exponent) - fraction.length + places;
  const unit = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? digits * unit : (digits + unit / 2n) / unit;
}

function isFormattable(date: Date, locales: Locales, options: Options): boolean {
  refuseOthers(locales, options, ["timeZone"]);
  if ((options?.timeZone ?? "UTC") !== "UTC") refuse(`the time zone "${options?.timeZone}"`);
  return !Number.isNaN(date.getTime());
}

function refuseOthers(locales: Locales, options: Options, honoured: string[]): void {
  const locale = firstOf(locales) ?? "en";
  if (!/^en(-US)?$/i.test(locale)) refuse(`the locale "${locale}"`);
  for (const [name, value] of Object.entries(options ?? {})) {
    if (value !== undefined && !honoured.includes(name)) refuse(`the option \`${name}\``);
  }
}

/** Unicode gives these languages case rules of their own. All others share one set. */
function refuseSpecialCasing(locales: Locales): void {
  const locale = firstOf(locales) ?? "en";
  if (/^(az|el|hy|lt|tr)\b/i.test(locale)) refuse(`changing case in the locale "${locale}"`);
}

function firstOf(locales: Locales): string | undefined {
  return Array.isArray(locales) ? locales[0] : locales;
}

function refuse(what: string): never {
  throw new RangeError(`${what} is not supported: formatting is en-US in UTC, so build the text from its parts`);
}
