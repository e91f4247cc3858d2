// The real binary, serving an empty folder of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

if (!process.env.TOOLWRIGHT_BINARY) throw new Error("set TOOLWRIGHT_BINARY to the path of `toolwright`");
const binary = resolve(process.env.TOOLWRIGHT_BINARY);
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TOOLWRIGHT_")));

/** How long anything may take before a test gives up on it. Nothing asserts that it is quick. */
export const PATIENCE_MS = 60_000;

/** What `look` gives, once that is truthy. */
export async function eventually(look) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`it never came to pass: ${look}`);
    await setTimeout(25);
  }
}

export class Server {
  static async start(settings = "") {
    const server = new Server();
    server.folder = await mkdtemp(join(tmpdir(), "toolwright-console-"));
    await writeFile(join(server.folder, "toolwright.toml"), settings);
    await server.listen();
    server.operator = await server.client("operator", "on-call");
    server.agent = await server.client("author", "coding-agent");
    return server;
  }

  /** After a `stop`, on the same port. */
  async listen() {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const options = { cwd: this.folder, env, stdio: ["ignore", "ignore", "pipe"] };
    const child = (this.child = spawn(binary, ["serve", "--listen", address], options));
    let log = "";
    child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
    const { url, token } = await eventually(async () => {
      if (child.exitCode !== null) throw new Error(`the server did not start: ${log}`);
      return readFile(this.#card, "utf8")
        .then(JSON.parse)
        .catch(() => undefined);
    });
    this.url = url;
    this.owner = new Client(url, token);
  }

  async stop() {
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
    await rm(this.#card, { force: true });
  }

  async remove() {
    await this.stop();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async client(role, label) {
    const { id, token } = await this.owner.call("token_create", { role, label });
    return Object.assign(new Client(this.url, token), { id });
  }

  /** A link that signs in once. */
  async link() {
    const { stdout } = await promisify(execFile)(binary, ["console", "--print"], { cwd: this.folder, env });
    return stdout.trim();
  }

  get #card() {
    return join(this.folder, ".toolwright", "server.json");
  }
}

export class Client {
  constructor(url, token) {
    Object.assign(this, { url, token });
  }

  /** The result, or `{error}`. */
  async attempt(operation, input = {}) {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify(input) };
    return (await fetch(`${this.url}/api/v1/${operation}`, init)).json();
  }

  async call(operation, input) {
    const result = await this.attempt(operation, input);
    if (result.error) throw new Error(`${operation}: ${JSON.stringify(result.error)}`);
    return result;
  }

  /** Makes a draft: of a workflow if there is a `workflow.yaml`, and else of a script. */
  async compile(id, sourceFiles) {
    const [kind, name] = "workflow.yaml" in sourceFiles ? ["workflow", { flowName: id }] : ["script", { scriptId: id }];
    const { success, diagnostics } = await this.call(`${kind}_compile`, { ...name, sourceFiles });
    if (!success) throw new Error(`${id} does not compile: ${JSON.stringify(diagnostics)}`);
    return { kind, name };
  }

  async release(id, sourceFiles, options = {}) {
    const { kind, name } = await this.compile(id, sourceFiles);
    const promotion = await this.call(`${kind}_promote`, { ...name, ...options });
    if (promotion.status === "refused") throw new Error(`${id} is refused: ${JSON.stringify(promotion)}`);
    return promotion;
  }

  /** The run, once it waits or has ended. */
  async flow(flowName, intent, options = {}) {
    const text = typeof intent === "string" ? intent : JSON.stringify(intent);
    return (await this.call("flow", { flowName, intent: text, ...options })).run;
  }
}
