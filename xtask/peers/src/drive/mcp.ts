// Just enough of an MCP client over stdio. The SDK's own validates every message, and would be what is measured.
import { type Command, start } from "./process.ts";

export interface McpClient {
  pid: number;
  /** Gives the structured result. */
  call(tool: { name: string; input: object }): Promise<unknown>;
}

interface Reply {
  id: number;
  method?: string;
  result?: { isError?: boolean; structuredContent?: unknown };
}

export async function connect(server: Command): Promise<McpClient> {
  const { child, ended } = start(server);
  const pending = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;

  const send = (method: string, params?: object, id?: number) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  function request(method: string, params: object): Promise<unknown> {
    const waiter = Promise.withResolvers();
    pending.set(++lastId, waiter);
    send(method, params, lastId);
    return waiter.promise;
  }
  const fail = (error: unknown) => pending.forEach(({ reject }) => reject(error));
  function receive(line: string): void {
    const { id, method, result }: Reply = JSON.parse(line);
    if (method) return;
    const waiter = pending.get(id);
    if (!waiter || !result || result.isError) return fail(new Error(`the server answered ${line}`));
    pending.delete(id);
    waiter.resolve(result.structuredContent);
  }

  let unfinished = "";
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop()!;
    lines.forEach(receive);
  });
  ended.then(() => fail(new Error("the server ended without answering")), fail);

  const clientInfo = { name: "benchmark", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  send("notifications/initialized");
  return { pid: child.pid!, call: ({ name, input }) => request("tools/call", { name, arguments: input }) };
}
