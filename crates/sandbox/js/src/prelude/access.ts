import type { Access } from "toolwright";
import { createCapabilities, type Grants } from "./capabilities.ts";
import { asCapabilityError, denied } from "./failure.ts";
import { lendFetch } from "./fetch.ts";
import { createProject } from "./functions/project.ts";
import { createStorage } from "./functions/storage.ts";
import type { Tenure } from "./functions/tenure.ts";

/** Mirrors `Terms` in the host. */
export interface Terms {
  grants?: Grants;
  /** Each granted secret's placeholder. */
  secrets?: Record<string, string>;
  hasProject?: true;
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

const NO_GRANTS: Grants = {};

/** Yet to be frozen, so that what only one kind of function has can be added. */
type OpenAccess = Record<string, unknown>;

/** Few functions read `signal` or `vars`, so they are made on demand. */
export function createAccess(
  tenure: Tenure,
  { grants, secrets }: Terms,
  varsJson: string,
  key: string,
  denials: object = withoutGrants,
): OpenAccess {
  let vars: Access["vars"] | undefined;
  lendFetch(tenure, grants ?? NO_GRANTS);
  const access = {
    __proto__: denials,
    get signal() {
      return tenure.signal;
    },
    get vars() {
      return (vars ??= JSON.parse(varsJson, (_key, value: unknown) => Object.freeze(value)) as Access["vars"]);
    },
    idempotencyKey: key,
  };
  return grants ? addTo(access, createCapabilities(tenure, grants, secrets ?? {})) : access;
}

/** A package always has `storage`, and its `project` is simply absent if there is none. A script needs a grant for each. */
export function createScriptAccess(tenure: Tenure, terms: Terms, varsJson: string, key: string): OpenAccess {
  const access = createAccess(tenure, terms, varsJson, key, scriptWithoutGrants);
  const { grants, hasProject = false } = terms;
  if (grants?.storage) addTo(access, { storage: createStorage(tenure, { mayCommit: false }) });
  if (grants?.project || grants?.commands) addTo(access, { project: grantedProject(tenure, grants, hasProject) });
  return access;
}

/** An assignment would meet the denial that `access` inherits. Getters stay getters. */
export function addTo(access: OpenAccess, more: object): OpenAccess {
  return Object.defineProperties(access, Object.getOwnPropertyDescriptors(more));
}

function grantedProject(tenure: Tenure, grants: Grants, hasProject: boolean): object {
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
