import type { Access } from "toolwright";
import { createCapabilities, type Grants } from "./capabilities.ts";
import { asCapabilityError, denied } from "./failure.ts";
import { lendFetch } from "./fetch.ts";
import { createProject } from "./functions/project.ts";
import { createStorage } from "./functions/storage.ts";
import type { Tenure } from "./functions/tenure.ts";

/** Mirrors `Terms` in the host. */
export interface Terms {
  grants: Grants;
  /** Each granted secret's placeholder. */
  secrets: Record<string, string>;
  hasProject: boolean;
}

/** What stands in for each capability that has not been granted. */
const withoutGrants = denying({
  secret: 'secrets: ["NAME"]',
  askAI: "ai: true",
  callTool: 'tools: ["name"]',
  sendTo: 'tools: ["name"]',
  readModels: 'readModels: ["id"]',
  publish: 'publish: ["type"]',
  createAgent: 'workflows: ["name"]',
  upsertScript: "evolve: true",
  proposeEvolution: "evolve: true",
});

const scriptWithoutGrants = denying({ storage: "storage: true", project: "project: true" }, withoutGrants);

/** Few functions read `signal` or `vars`, so they are made on demand. `own` has what only this kind of function has. */
export function createAccess(tenure: Tenure, terms: Terms, varsJson: string, key: string, own: object): object {
  let vars: Access["vars"] | undefined;
  lendFetch(tenure, terms.grants);
  return Object.freeze({
    // A package's `project` is simply absent if there is none.
    __proto__: "handler" in terms ? scriptWithoutGrants : withoutGrants,
    get signal() {
      return tenure.signal;
    },
    get vars() {
      return (vars ??= JSON.parse(varsJson, (_key, value: unknown) => Object.freeze(value)) as Access["vars"]);
    },
    idempotencyKey: key,
    ...createCapabilities(tenure, terms),
    ...own,
  });
}

/** A package always has these, but a script needs a grant for each. */
export function ofAScript(tenure: Tenure, terms: Terms): object {
  const { storage, project, commands } = terms.grants;
  return {
    ...(storage && { storage: createStorage(tenure, { mayCommit: false }) }),
    ...((project || commands) && { project: grantedProject(tenure, terms) }),
  };
}

function grantedProject(tenure: Tenure, { grants, hasProject }: Terms): object {
  const methods = Object.entries(createProject(tenure, asCapabilityError)).map(([name, method]) => {
    const grant = name === "run" ? "commands" : "project";
    const refuse = (): never => {
      if (!grants[grant]) throw denied(`access.project.${name}`, `${grant}: true`);
      const hint = "an operator must start it with `--project`";
      throw asCapabilityError({ code: "UNAVAILABLE", message: "this server has no project folder", hint });
    };
    return [name, grants[grant] && hasProject ? method : refuse];
  });
  return Object.freeze(Object.fromEntries(methods));
}

function denying(grantsByCapability: Record<string, string>, parent: object = Object.prototype): object {
  const denials = Object.create(parent) as object;
  for (const [capability, grant] of Object.entries(grantsByCapability)) {
    Object.defineProperty(denials, capability, {
      get(): never {
        throw denied(`access.${capability}`, grant);
      },
    });
  }
  return denials;
}
