import { signal } from "@preact/signals";
import type { EntryKind } from "./catalog.ts";
import type { EntryOperations, Input, OperationName, Result } from "./operations.ts";
import { session, setSession } from "./session.ts";
import type { Problem } from "./values.ts";

export interface Entry {
  kind: EntryKind;
  name: string;
}

export class Failure extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

/** The code of a request that got no answer from Toolwright. */
export const UNREACHABLE = "UNREACHABLE";
export const isConnected = signal(true);

export function problemOf(error: unknown): Problem {
  if (error instanceof Failure) return error.problem;
  return { code: "", message: error instanceof Error ? error.message : String(error) };
}

export function call<Name extends OperationName>(name: Name, input: Input<Name>, token?: string) {
  return post<Result<Name>>(name, input, token);
}

export function callEntry<Verb extends keyof EntryOperations>(
  { kind, name }: Entry,
  verb: Verb,
  input: EntryOperations[Verb][0],
) {
  const id = kind === "script" ? { scriptId: name } : { flowName: name };
  return post<EntryOperations[Verb][1]>(`${kind}_${verb}`, { ...id, ...input });
}

/** Scripts and workflows share their ids, so a name that is no script's can only be a workflow's. */
export async function findEntry(name: string): Promise<Entry> {
  const id = name.toLowerCase();
  const { scripts } = await call("script_list", { filter: id });
  return scripts.some(({ scriptId }) => scriptId === id) ? { kind: "script", name: id } : { kind: "workflow", name };
}

/** Gives a successful response. Anything else is thrown, once the connection and the session have been told of it. */
export async function request(path: string, init: RequestInit, token = session.peek()?.token): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(`../api/v1/${path}`, { ...init, headers, cache: "no-store" }).catch((error: unknown) => {
    throw init.signal?.aborted ? error : unreachable();
  });
  if (response.ok) {
    isConnected.value = true;
    return response;
  }
  const body = (await response.json().catch(() => null)) as { error?: Problem } | null;
  // A proxy whose server is down answers in its own words.
  if (!body?.error?.code && response.status >= 500) throw unreachable();
  isConnected.value = true;
  if (response.status === 401 && token === session.peek()?.token) {
    setSession(undefined, "Your token has expired or was revoked. Sign in again to carry on where you were.");
  }
  throw new Failure(body?.error?.code ? body.error : { code: "", message: `The server answered ${response.status}.` });
}

/** A connection can go quiet without failing. Only what runs code may rightly take longer than a few seconds. */
function patienceMs(name: string): number {
  return /_(execute|test|promote|decide|pin|rollback)$/.test(name) ? 180_000 : 30_000;
}

async function post<Value>(name: string, input: object, token?: string): Promise<Value> {
  const headers = { "content-type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(input), signal: AbortSignal.timeout(patienceMs(name)) };
  try {
    return (await (await request(name, init, token)).json()) as Value;
  } catch (error) {
    throw error instanceof Failure ? error : unreachable();
  }
}

function unreachable(): Failure {
  isConnected.value = false;
  return new Failure({ code: UNREACHABLE, message: "The server did not answer." });
}
