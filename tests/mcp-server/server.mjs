// Usage: node server.mjs <sdk1|sdk2> <stdio|http|json> [port]
//
// sdk1 speaks the protocol generation that starts with `initialize`, and sdk2 only the one without. Over `http` replies
// are event streams, and over `json` plain bodies. Either prints its port once it listens.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

const [sdk, transport, port = "0"] = process.argv.slice(2);
const text = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
const seen = { listings: 0, hangs: 0, authorization: "" };

const tools = {
  echo: (input) => text("you said", JSON.stringify(input)),
  status: () => text(JSON.stringify({ pid: process.pid, ...seen })),
  fail: () => ({ ...text("out of stock"), isError: true }),
  flood: () => text("x".repeat(2 << 20)),
  hang: () => new Promise(() => seen.hangs++),
  die: () => new Promise(() => process.stderr.write("giving up\n", () => process.exit(1))),
  misshapen: () => text("still callable"),
  schemaless: () => text(""),
};
const schemas = { misshapen: { type: "object", properties: { required: ["a"] } }, schemaless: "none" };

function listTools({ params }) {
  const start = Number(params?.cursor ?? 0);
  if (start === 0) seen.listings++;
  const names = Object.keys(tools);
  const describe = (name) => ({ name, description: `Does ${name}.`, inputSchema: schemas[name] ?? { type: "object" } });
  return { tools: names.slice(start, start + 3).map(describe), ...(start + 3 < names.length && { nextCursor: `${start + 3}` }) };
}

function build(Server, list, call) {
  const server = new Server({ name: "test", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler(list, listTools);
  server.setRequestHandler(call, ({ params }) => tools[params.name](params.arguments));
  return server;
}

function listen(handle) {
  const server = createServer((request, response) => {
    seen.authorization = request.headers.authorization ?? "";
    if (seen.authorization === "Bearer revoked") return response.writeHead(401).end();
    return handle(request, response);
  });
  server.listen(Number(port), "127.0.0.1", () => console.log(server.address().port));
  process.stdin.on("end", () => process.exit()).resume();
}

async function serveWithSdk1() {
  const { Server } = await import("@modelcontextprotocol/sdk/server/index.js");
  const { CallToolRequestSchema, ListToolsRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const connect = (transport) => build(Server, ListToolsRequestSchema, CallToolRequestSchema).connect(transport);
  if (transport === "stdio") {
    const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
    return connect(new StdioServerTransport());
  }
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  listen(async (request, response) => {
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (!session) {
      session = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, session),
        enableJsonResponse: transport === "json",
      });
      await connect(session);
    }
    await session.handleRequest(request, response);
  });
}

async function serveWithSdk2() {
  const { Server, createMcpHandler } = await import("@modelcontextprotocol/server");
  const factory = () => build(Server, "tools/list", "tools/call");
  if (transport === "stdio") {
    const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
    return serveStdio(factory, { legacy: "reject" });
  }
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  listen(toNodeHandler(createMcpHandler(factory, { legacy: "reject" })));
}

await (sdk === "sdk1" ? serveWithSdk1() : serveWithSdk2());
