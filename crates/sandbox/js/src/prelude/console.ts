import host from "toolwright:host";
import { lazy } from "./lazy.ts";

type Log = (...values: unknown[]) => void;

const [debug, info, warn, error] = [logger("debug"), logger("info"), logger("warn"), logger("error")];

/** The clock stands still and there is no inspector, so these have nothing to say. */
const SILENT = "clear countReset groupEnd profile profileEnd time timeEnd timeStamp".split(" ");

export const console: Record<string, Log> = {
  debug,
  trace: debug,
  log: info,
  info,
  table: info,
  group: info,
  groupCollapsed: info,
  dirxml: info,
  timeLog: info,
  count: (label = "default") => info(label),
  ...Object.fromEntries(SILENT.map((name) => [name, () => {}])),
  dir: (value) => info(value),
  warn,
  error,
  assert(condition, ...values) {
    if (!condition) error(values.length > 0 ? "Assertion failed:" : "Assertion failed", ...values);
  },
};

/** Values as `console.log` shows them. */
export function show(...values: unknown[]): string {
  const [first] = values;
  return values.length === 1 && typeof first === "string" ? first : lazy("inspect").format(values);
}

function logger(level: Parameters<typeof host.log>[0]): Log {
  return (...values) => host.log(level, show(...values).toWellFormed());
}
