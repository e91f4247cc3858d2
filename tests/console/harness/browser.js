import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { PATIENCE_MS } from "./server.js";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 844 };

export function launch() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("there is no `chromium` on the PATH; on Debian, `apt-get install chromium`");
  return chromium.launch({ executablePath });
}

/**
 * A browser profile of its own. Its `faults` gather what no page may do: throw, break its content security policy,
 * open a dialog of the browser's, or ask another server for anything.
 */
export async function newProfile(browser, server, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: "reduce", ...options });
  const faults = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (thrown) => faults.push(thrown.error().stack));
  context.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  context.on("dialog", (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  context.on("request", (request) => {
    if (!request.url().startsWith(`${server.url}/`)) faults.push(`a request for ${request.url()}`);
  });
  if (process.env.CONSOLE_BUNDLE) await useBundle(context, process.env.CONSOLE_BUNDLE);
  return { context, faults };
}

/** Swaps the embedded script and styles for those in `folder`, so that a change can be tried with no Rust build. */
function useBundle(context, folder) {
  return context.route(/\/console\/console\.(js|css)$/, (route) =>
    route.fulfill({ path: join(folder, route.request().url().split("/").at(-1)) }),
  );
}

/** Signs in by pasting a token, and so arrives at `address`. */
export async function signIn(context, client, address = "") {
  const page = await context.newPage();
  await page.goto(`${client.url}/console/#/${address}`);
  await page.getByLabel("Token").fill(client.token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("navigation", { name: "Main" }).waitFor();
  return page;
}

export function visit(page, address) {
  return page.goto(new URL(`#/${address}`, page.url()).href);
}

/** Goes to a page afresh, and waits until nothing on it is loading. */
export async function visitAndSettle(page, address) {
  await visit(page, "nowhere");
  await page.getByText("There is no such page").waitFor();
  await visit(page, address);
  await page.waitForFunction(() => document.querySelector("main h1") && !document.querySelector("[role=progressbar]"));
}
