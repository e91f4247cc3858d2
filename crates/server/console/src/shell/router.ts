// The address holds all that says which view this is, so that any view can be shared.
import { signal } from "@preact/signals";

export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
}

type Parameters = Record<string, string | number | undefined>;

export const route = signal(parse(location.hash));

export function href(path: string[], parameters: Parameters = {}): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const query = new URLSearchParams(pairs).toString();
  return `#/${path.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}${query && `?${query}`}`;
}

/** This view, with some of its parameters changed. */
export function hrefWith(changes: Parameters): string {
  return href(route.value.path, { ...route.value.query, ...changes });
}

export function go(address: string): void {
  location.hash = address;
  route.value = parse(address);
}

/** Leaves no trace of the present address in the history. */
export function replace(address: string): void {
  // The reader has just gone elsewhere, and the event that says so is on its way.
  if (JSON.stringify(parse(location.hash)) !== JSON.stringify(route.peek())) return;
  history.replaceState(null, "", address);
  route.value = parse(address);
}

/** A parameter that is a whole number above 0. */
export function numberParameter(name: string): number | undefined {
  const text = route.value.query[name] ?? "";
  return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined;
}

function parse(hash: string): Route {
  const [path = "", ...query] = hash.replace(/^#/, "").split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    query: Object.fromEntries([...new URLSearchParams(query.join("?"))].filter(([, value]) => value)),
  };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

addEventListener("hashchange", () => (route.value = parse(location.hash)));
