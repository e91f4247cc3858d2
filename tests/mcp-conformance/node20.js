// The suite imports `globSync` from `fs`, which came with Node 22, and never calls it when it tests a server.
// Preloaded with `--import`, this registers itself as a hook that lets that import link on Node 20.

import fs from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread && !fs.globSync) register(import.meta.url);

const withGlobSync = `export * from "node:fs"; export const globSync = undefined;`;

export function resolve(specifier, context, next) {
  const isSuite = context.parentURL?.includes("/@modelcontextprotocol/conformance/dist/");
  if (specifier !== "fs" || !isSuite) return next(specifier, context);
  return { url: `data:text/javascript,${encodeURIComponent(withGlobSync)}`, shortCircuit: true };
}
