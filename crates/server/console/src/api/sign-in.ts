import { call, Failure, problemOf } from "./client.ts";
import { session, setSession } from "./session.ts";

export async function signInWithTicket(ticket: string): Promise<void> {
  const { token } = await call("console_sign_in", {}, ticket).catch(
    refusal("That link has been used already, or has expired. Each link signs in once."),
  );
  await begin(token, true);
}

export async function signInWithToken(token: string): Promise<void> {
  const message = "The server does not know that token. It may have expired or been revoked.";
  // Anything else cannot be put in a header.
  if (!/^[!-~]+$/.test(token)) throw new Failure({ code: "", message });
  await begin(token, false).catch(refusal(message));
}

export async function signOut(): Promise<void> {
  const ended = session.peek();
  setSession(undefined);
  if (!ended?.isFromLink) return;
  await call("sign_out", {}, ended.token).catch((error: unknown) => {
    if (problemOf(error).code === "UNAUTHORIZED" || session.peek()) return;
    setSession(undefined, "This browser has forgotten its token, but the server could not be told to revoke it.");
  });
}

async function begin(token: string, isFromLink: boolean): Promise<void> {
  const [{ role }, { service }] = await Promise.all([
    call("tool_list", { limit: 1 }, token),
    call("status", {}, token),
  ]);
  setSession({ token, role, scope: service.scope, version: service.version, isFromLink });
}

function refusal(message: string) {
  return (error: unknown): never => {
    throw problemOf(error).code === "UNAUTHORIZED" ? new Failure({ code: "", message }) : error;
  };
}
