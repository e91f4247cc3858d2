// Who is signed in. Every tab of one console shares it, through local storage.
import { signal } from "@preact/signals";
import type { Role } from "./values.ts";

export interface Session {
  token: string;
  role: Role;
  scope: string;
  version: string;
  /** The token was made for this browser, so signing out revokes it. One that was pasted may be in use elsewhere. */
  isFromLink: boolean;
}

export const session = signal(storedSession());
/** Why nobody is signed in, if it was not by choice. */
export const signInNotice = signal<string | undefined>(undefined);

export function setSession(next: Session | undefined, notice?: string): void {
  remember("session", next && JSON.stringify(next));
  signInNotice.value = notice;
  session.value = next;
}

export function hasRole(least: Role): boolean {
  const ladder: (Role | undefined)[] = ["user", "author", "operator"];
  return ladder.indexOf(session.value?.role) >= ladder.indexOf(least);
}

type Setting = "session" | "destination" | "theme";

export function recall(setting: Setting): string | undefined {
  try {
    return localStorage.getItem(keyOf(setting)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(setting: Setting, value: string | undefined): void {
  try {
    if (value === undefined) localStorage.removeItem(keyOf(setting));
    else localStorage.setItem(keyOf(setting), value);
  } catch {
    // The browser forbids storage, so the setting lasts as long as the page.
  }
}

/** Several servers may be behind one origin, each under its own path. */
function keyOf(setting: Setting): string {
  return `toolwright:${new URL(".", location.href).pathname}:${setting}`;
}

function storedSession(): Session | undefined {
  try {
    const stored = JSON.parse(recall("session") ?? "null") as Session | null;
    return typeof stored?.token === "string" ? stored : undefined;
  } catch {
    return undefined;
  }
}

addEventListener("storage", ({ key }) => {
  if (key === null || key === keyOf("session")) session.value = storedSession();
});
