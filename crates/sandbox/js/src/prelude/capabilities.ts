// What grants add to `access`. The host enforces them: the checks here only make for good errors. They throw at once,
// since a promise that nothing awaits would be rejected unseen.
import type { Capabilities, ReadModelAccess } from "toolwright";
import type { ZodType } from "toolwright:zod";
import { isZod } from "./definition.ts";
import { asCapabilityError, denied } from "./failure.ts";
import { encodeOr, type Operation, type Tenure } from "./functions/tenure.ts";
import { encode, kindOf } from "./json.ts";
import { askingForJson, readReply } from "./replies.ts";

type ListedGrant = "secrets" | "tools" | "readModels" | "publish" | "workflows";

/** Mirrors `Grants` in the model, which leaves out what is empty. */
export type Grants = { [Grant in ListedGrant | "http"]?: string[] } & {
  [Grant in "ai" | "evolve" | "storage" | "project" | "commands"]?: true;
};

/** The part of `ModelReply` that a question with no tools can have. */
interface Reply {
  text: string;
}

/** `read` makes the method's result out of the host's. */
type Send = (method: string, kind: string, request: object, read?: (result: never) => unknown) => Promise<never>;

/** These are seen through even if nothing awaits them, since their results are of little use. */
const LASTING_KINDS = new Set(["publish", "start"]);

export function createCapabilities(
  tenure: Tenure,
  grants: Grants,
  secrets: Record<string, string>,
): Partial<Capabilities> {
  const send: Send = (method, kind, request, read = (result) => result) => {
    const json = encodeArgument(method, request);
    const operation: Operation = LASTING_KINDS.has(kind) ? "hostWrite" : "droppable";
    const call = () => tenure.callHost({ kind, json, operation, toError: asCapabilityError });
    const work = async () => read((await call()) as never);
    return tenure.perform(operation, work, { mayBeCaught: true }) as Promise<never>;
  };
  const granted: Partial<Capabilities> & { sendTo?(): never } = {};

  if (grants.secrets) {
    granted.secret = (name) => {
      if (Object.hasOwn(secrets, text("secret", "name", name))) return secrets[name]!;
      throw denied("access.secret", `secrets: [${JSON.stringify(name)}]`);
    };
  }
  if (grants.ai) {
    granted.askAI = (prompt: string, options?: { schema?: ZodType; role?: string }) => askAI(send, prompt, options);
  }
  if (grants.tools) {
    granted.callTool = (name, input = {}) =>
      send("callTool", "tool", { name: checkGranted(grants, "tools", "callTool", name), input });
    granted.sendTo = () => {
      throw invalid("only a behaviour has a commit for `access.sendTo` to follow", "use `access.callTool`");
    };
  }
  if (grants.readModels) granted.readModels = createReadModels(send, grants);
  if (grants.publish) {
    granted.publish = (type, payload = null) =>
      send("publish", "publish", { type: checkGranted(grants, "publish", "publish", type), payload }, () => {});
  }
  if (grants.workflows) {
    granted.createAgent = (flowName, intent = "") => {
      const name = checkGranted(grants, "workflows", "createAgent", flowName);
      const input = typeof intent === "string" ? intent : encodeArgument("createAgent", intent);
      return send("createAgent", "start", { name, input });
    };
  }
  if (grants.evolve) {
    granted.upsertScript = (scriptId, sourceFiles) =>
      send("upsertScript", "tool", { name: "script_compile", input: { scriptId, sourceFiles } });
    granted.proposeEvolution = (scriptId, revision) =>
      send("proposeEvolution", "tool", { name: "script_promote", input: { scriptId, revision } });
  }
  return granted;
}

/** `name`, if `grant` lists it. */
export function checkGranted(grants: Grants, grant: ListedGrant, method: string, name: unknown): string {
  const wanted = text(method, "name", name);
  // The case of a workflow's name does not matter.
  const folded = (it: string) => (grant === "workflows" ? it.toLowerCase() : it);
  if (grants[grant]?.some((listed) => folded(listed) === folded(wanted))) return wanted;
  throw denied(`access.${method}`, `${grant}: [${JSON.stringify(wanted)}]`);
}

export function encodeArgument(method: string, value: unknown, encoder = encode): string {
  return encodeOr("INVALID_REQUEST", `an argument of \`access.${method}\``, value, encoder, asCapabilityError);
}

export function invalid(message: string, hint?: string): Error {
  return asCapabilityError({ code: "INVALID_REQUEST", message, hint });
}

function askAI(send: Send, prompt: string, options: { schema?: ZodType; role?: string } | undefined): Promise<never> {
  const { schema, role = "default" } = options ?? {};
  if (isZod(options) || (schema !== undefined && !isZod(schema))) {
    throw invalid("`access.askAI` takes a Zod schema among its options", "write `{ schema: z.object({ ... }) }`");
  }
  const question = text("askAI", "prompt", prompt);
  const request = { role: text("askAI", "role", role), prompt: schema ? askingForJson(question, schema) : question };
  return send("askAI", "ai", request, (reply: Reply) => (schema ? readReply(reply.text, schema) : reply.text));
}

function createReadModels(send: Send, grants: Grants): ReadModelAccess {
  return Object.freeze<ReadModelAccess>({
    get(id, key) {
      checkGranted(grants, "readModels", "readModels.get", id);
      const request = { id, key: Number.isFinite(key) ? String(key) : text("readModels.get", "key", key) };
      return send("readModels.get", "readModel", request, (data) => data ?? undefined);
    },
    query(id, query = {}) {
      checkGranted(grants, "readModels", "readModels.query", id);
      return send("readModels.query", "readModel", { id, query });
    },
  });
}

function text(method: string, parameter: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw invalid(`the ${parameter} given to \`access.${method}\` is ${kindOf(value)}, not a string`);
}
