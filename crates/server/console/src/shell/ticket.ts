// The link that `toolwright console` opens, and where it leads.
import { effect, signal, untracked } from "@preact/signals";
import { problemOf } from "../api/client.ts";
import { recall, remember, session, signInNotice } from "../api/session.ts";
import { signInWithTicket } from "../api/sign-in.ts";
import { href, replace, route } from "./router.ts";

export const isRedeeming = signal(false);

export function watchForTickets(): void {
  effect(() => {
    const { path, query } = route.value;
    const [page, ticket] = path;
    if (page === "sign-in") untracked(() => void redeem(ticket));
    // The link opens in a tab of its own, which must learn what the person came for.
    else remember("destination", session.value ? undefined : href(path, query));
  });
}

async function redeem(ticket: string | undefined): Promise<void> {
  replace(recall("destination") ?? href([]));
  if (!ticket) return;
  isRedeeming.value = true;
  await signInWithTicket(ticket).catch((error: unknown) => (signInNotice.value = problemOf(error).message));
  isRedeeming.value = false;
}
