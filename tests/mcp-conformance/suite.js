// Serves the fixture workspace, and runs the official suite against it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createServer, request as forward } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";

const command = process.env.TOOLWRIGHT ?? "toolwright";
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Gives the URL of an `/mcp` that needs no token. Everything is cleaned up when `test` ends. */
export async function serve(test) {
  const cwd = await mkdtemp(join(tmpdir(), "toolwright-"));
  const proxy = createServer().listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const host = `127.0.0.1:${proxy.address().port}`;
  await cp(here("workspace"), cwd, { recursive: true });
  await writeFile(join(cwd, "toolwright.toml"), `[server]\npublic_url = "http://${host}"\n`);
  for (const file of ["tool_change.ts", "tool_change.cases.yaml"].map((name) => join(cwd, "scripts", name))) {
    await writeFile(file, (await readFile(file, "utf8")).replaceAll("proxy.invalid", host));
  }

  const args = ["serve", ".", "--data", "data", "--listen", "127.0.0.1:0", "--json"];
  const server = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  test.after(async () => {
    proxy.close().closeAllConnections();
    if (server.kill()) await once(server, "exit");
    await rm(cwd, { recursive: true });
  });
  await once(server.stdout, "data");
  proxy.on("request", addingToken(JSON.parse(await readFile(join(cwd, "data/server.json"), "utf8"))));
  return `http://${host}/mcp`;
}

/** The names of the tools that the workspace defines. */
export async function listFixtures() {
  const files = await readdir(here("workspace"), { recursive: true });
  const sources = files.filter((file) => /(?<!\.cases)\.(ts|yaml)$/.test(file));
  const texts = await Promise.all(sources.map((file) => readFile(here(`workspace/${file}`), "utf8")));
  return texts.map((text) => text.match(/^ {2}id: "?(\w+)/m)[1]);
}

/** Each server scenario's name, with the revisions that it is for, or else `extension`. */
export async function listScenarios() {
  const lines = (await conformance("list", "--server")).matchAll(/^ +- (\S+)(?: \[(.*)\])?$/gm);
  return new Map([...lines].map(([, name, revisions = ""]) => [name, revisions.split(",")]));
}

/** Runs the scenarios that `selection` picks, and gives the checks of each by its name. */
export async function runScenarios(url, ...selection) {
  const results = await mkdtemp(join(tmpdir(), "toolwright-"));
  try {
    const output = await conformance("server", "--url", url, "--output-dir", results, ...selection);
    const read = async (folder) => [
      folder.match(/^server-(.+)-\d{4}-\d\d-\d\dT/)[1],
      JSON.parse(await readFile(join(results, folder, "checks.json"), "utf8")),
    ];
    const folders = await readdir(results);
    if (folders.length === 0) throw new Error(`the suite ran nothing:\n${output}`);
    return new Map(await Promise.all(folders.map(read)));
  } finally {
    await rm(results, { recursive: true });
  }
}

/** The exit status is ignored, since the scenarios that do not apply make it 1. */
function conformance(...args) {
  const cli = here("node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const node = ["--import", new URL("node20.js", import.meta.url).href, cli, ...args];
  return new Promise((done) => {
    execFile(process.execPath, node, { maxBuffer: Infinity }, (_, stdout, stderr) => done(stdout + stderr));
  });
}

/** The suite cannot send a token. Every other header passes as it came, `Host` and `Origin` included. */
const addingToken = ({ url, token }) => (request, response) => {
  const headers = [...request.rawHeaders, "Authorization", `Bearer ${token}`];
  const onward = forward(url, { method: request.method, path: request.url, headers, agent: false }, (reply) => {
    response.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
    pipeline(reply, response, () => {});
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
};
