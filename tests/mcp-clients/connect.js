// Connects an official client of either generation, over either transport, to a fresh Toolwright.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import * as stateless from "@modelcontextprotocol/client";
import * as statelessStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const command = process.env.TOOLWRIGHT ?? "toolwright";

export const generations = {
  initialize: {
    Client,
    StdioClientTransport,
    StreamableHTTPClientTransport,
    elicitation: ElicitRequestSchema,
    callTool: (client, params, options) => client.callTool(params, undefined, options),
  },
  "2026-07-28": {
    ...stateless,
    ...statelessStdio,
    // Pinned, so that the client fails rather than fall back to `initialize`.
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
    elicitation: "elicitation/create",
    callTool: (client, params, options) => client.callTool(params, options),
  },
};

export const transports = {
  stdio: async (generation, cwd) => ({
    transport: new generation.StdioClientTransport({ command, args: ["mcp", "--data", "data"], cwd }),
  }),

  async http(generation, cwd) {
    const { server, url, token } = await serve(cwd);
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    return { server, transport: new generation.StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }) };
  },
};

/** Stdio, to a process that passes everything on to a server, with a token of that role. */
export const relayedAs = (role) => async (generation, cwd) => {
  const { server, url } = await serve(cwd);
  const created = execFileSync(command, ["token", "create", "--role", role, "--data", "data", "--json"], { cwd });
  const env = { TOOLWRIGHT_TOKEN: JSON.parse(created).token };
  return { server, transport: new generation.StdioClientTransport({ command, args: ["mcp", "--server", url], cwd, env }) };
};

async function serve(cwd) {
  const args = ["serve", "--data", "data", "--listen", "127.0.0.1:0", "--json"];
  const server = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  await once(server.stdout, "data");
  return { server, ...JSON.parse(await readFile(join(cwd, "data/server.json"), "utf8")) };
}

/**
 * Everything is cleaned up when `test` ends. `changes` gets a `tools` event for each `list_changed`.
 * With `fillIn`, the client offers forms, and that answers them.
 */
export async function connect(test, generation, open, { changes, fillIn }) {
  const cwd = await mkdtemp(join(tmpdir(), "toolwright-"));
  const { transport, server } = await open(generation, cwd);
  const tools = { autoRefresh: false, debounceMs: 0, onChanged: () => changes?.emit("tools") };
  const capabilities = fillIn ? { elicitation: {} } : {};
  const options = { ...generation.options, capabilities, listChanged: { tools } };
  const client = new generation.Client({ name: "test", version: "1" }, options);
  if (fillIn) client.setRequestHandler(generation.elicitation, ({ params }) => fillIn(params));
  test.after(async () => {
    await client.close();
    if (server?.kill()) await once(server, "exit");
    await rm(cwd, { recursive: true });
  });
  await client.connect(transport);
  return client;
}
