import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { type Command, start } from "./process.ts";

export type Files = Record<string, string>;

export interface Workspace {
  data: string;
  command(name: string, ...flags: string[]): Command;
}

export interface Server {
  url: string;
  token: string;
}

/** A workspace with the default settings. */
export function workspace(folder: string, binary: string, files: Files): Workspace {
  const [root, data] = [join(folder, "workspace"), join(folder, "data")];
  for (const [name, text] of Object.entries({ "toolwright.toml": "", ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return { data, command: (name, ...flags) => [binary, "--data", data, name, root, ...flags] };
}

export async function serve({ data, command }: Workspace): Promise<Server> {
  const { child, ended } = start(command("serve", "--listen", "127.0.0.1:0"));
  child.stdout.resume();
  const address = join(data, "server.json");
  while (!existsSync(address)) {
    if (await Promise.race([sleep(20, false), ended.then(() => true)])) throw new Error("the server did not listen");
  }
  return JSON.parse(readFileSync(address, "utf8"));
}

/** Uses `node:http`, which is lighter than `fetch`: the client shares the processors with the server. */
export async function post<T>({ url, token }: Server, operation: string, input: object): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const sent = request(`${url}/api/v1/${operation}`, { method: "POST", headers }).end(JSON.stringify(input));
  const [reply] = (await once(sent, "response")) as [IncomingMessage];
  const body = await json(reply);
  if (reply.statusCode !== 200) throw new Error(`${operation} answered ${JSON.stringify(body)}`);
  return body as T;
}
