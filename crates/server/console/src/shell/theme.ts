import { effect, signal } from "@preact/signals";
import { recall, remember } from "../api/session.ts";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = signal(recall("theme"));

effect(() => void (document.documentElement.dataset.theme = chosen.value ?? "system"));

/** Switching back to what the system has is following the system again. */
export function switchTheme(): void {
  const systems = system.matches ? "dark" : "light";
  const next = (chosen.value ?? systems) === "dark" ? "light" : "dark";
  chosen.value = next === systems ? undefined : next;
  remember("theme", chosen.value);
}
