import type { Access } from "toolwright";
import { Fault } from "./failure.ts";
import { lazy } from "./lazy.ts";

const GRANTS_BY_CAPABILITY = {
  secret: "secrets",
  askAI: "ai",
  callTool: "tools",
  sendTo: "tools",
  readModels: "readModels",
  publish: "publish",
  createAgent: "workflows",
  upsertScript: "evolve",
  proposeEvolution: "evolve",
  storage: "storage",
  project: "project",
};

const withoutGrants = {};
for (const [capability, grant] of Object.entries(GRANTS_BY_CAPABILITY)) {
  Object.defineProperty(withoutGrants, capability, {
    get(): never {
      const message = `\`access.${capability}\` needs the grant \`${grant}\`, which this script does not hold`;
      throw Object.assign(new Fault(message, { denied: { message } }), { code: "GRANT_DENIED" });
    },
  });
}

/** The second argument of `execute`. Few calls read `signal` or `vars`, so they are made on demand. */
export function createAccess(varsJson: string, idempotencyKey: string): Access {
  let signal: unknown;
  let vars: Access["vars"] | undefined;
  return Object.freeze({
    __proto__: withoutGrants,
    get signal() {
      return (signal ??= new (lazy("abort").AbortController)().signal) as AbortSignal;
    },
    get vars() {
      return (vars ??= parseVars(varsJson));
    },
    idempotencyKey,
  });
}

export function parseVars(json: string): Access["vars"] {
  return JSON.parse(json, (_key, value: unknown) => Object.freeze(value)) as Access["vars"];
}
