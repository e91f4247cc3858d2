import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, newProfile, signIn } from "./browser.js";
import { startModel } from "./model.js";
import { Server } from "./server.js";

let browser;
after(async () => (await browser)?.close());

/** A test with a server and a browser profile of its own. It also fails on any of the profile's faults. */
export function journey(name, { model: reply, settings = "", ...options }, travel) {
  test(name, async (context) => {
    browser ??= launch();
    const model = reply && (await startModel(reply));
    context.after(() => model?.close());
    const server = await Server.start(settings + (model?.settings ?? ""));
    context.after(() => server.remove());
    const { context: profile, faults } = await newProfile(await browser, server, options);
    const { operator, agent } = server;
    const open = (address, client = operator) => signIn(profile, client, address);
    try {
      await travel({ server, operator, agent, profile, open });
      assert.deepEqual(faults, []);
    } catch (error) {
      for (const page of profile.pages()) console.error(page.url(), faults, await page.locator("body").innerText());
      throw error;
    } finally {
      await profile.close();
    }
  });
}

/** Waits until `scope` shows each of the texts. */
export async function shows(scope, ...texts) {
  for (const text of texts) await scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const section = (scope, name) => scope.getByRole("region", { name, exact: true });
export const row = (scope, text) => scope.getByRole("row").filter({ hasText: text });

/** Presses a button that opens a dialog, fills in the fields by their labels, confirms, and waits until it has shut. */
export async function confirm(page, opener, verb, fields = {}) {
  await (typeof opener === "string" ? button(page, opener) : opener).click();
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) {
    if (value === true) await dialog.getByRole("radio", { name: label }).check();
    else await dialog.getByLabel(label, { exact: true }).fill(value);
  }
  await button(dialog, verb).click();
  await dialog.waitFor({ state: "detached" });
}

/** The files of a workflow. JSON is YAML too. */
export function workflow(name, steps, rest = {}) {
  return { "workflow.yaml": JSON.stringify({ name, ...rest, steps }, null, 2) };
}
