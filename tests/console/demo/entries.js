// The sources of a small shop's tools and workflows, which the journeys use too.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The files of a folder under `entries`. Each change is `[text, replacement]`, made in `index.ts`. */
export function files(name, ...changes) {
  const folder = fileURLToPath(new URL(`entries/${name}`, import.meta.url));
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  const sources = Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
  for (const [text, replacement] of changes) {
    if (!sources["index.ts"].includes(text)) throw new Error(`${name} has no ${text}`);
    sources["index.ts"] = sources["index.ts"].replace(text, () => replacement);
  }
  return sources;
}

/** Passes its case, and throws on any order that has no coupon. */
export const COUPON_BUG = ['coupon === "WELCOME"', 'coupon!.toUpperCase() === "WELCOME"'];
export const COUPON_MEND = ['coupon === "WELCOME"', 'coupon?.toUpperCase() === "WELCOME"'];

/** Plays both roles of the `support` workflow. */
export function* supportModel(messages) {
  const [system, last] = [messages[0].content, messages.at(-1)];
  if (system.startsWith("Reply with one word")) {
    yield /broken|money/.test(last.content) ? "refund" : /send/.test(last.content) ? "shipping" : "other";
  } else if (last.role === "tool") {
    yield `Sending it to Norway costs €${(JSON.parse(last.content).cents / 100).toFixed(2)}.`;
  } else {
    yield { tool: "quote_shipping", input: { country: "NO", grams: 1800 } };
  }
}
