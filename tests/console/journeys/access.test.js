import assert from "node:assert/strict";
import axe from "axe-core";
import { files, supportModel } from "../demo/entries.js";
import { seed } from "../demo/seed.js";
import { DESKTOP, PHONE, visitAndSettle } from "../harness/browser.js";
import { button, journey, shows } from "../harness/journey.js";

const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; !(await isFocused(locator)); presses++) {
    assert.ok(presses < 60, `Tab never reaches ${locator}`);
    await page.keyboard.press("Tab");
  }
  assert.notEqual(await locator.evaluate((element) => getComputedStyle(element).outlineStyle), "none");
}

journey("the keyboard alone approves a call and halts its tool", {}, async ({ operator, agent, open }) => {
  await operator.release("payout", files("payout"));
  const input = { name: "pay_out", input: { order: "A-1", cents: 700 } };
  await agent.call("tool_call", input);
  const page = await open("");
  await tabTo(page, page.getByLabel("Reason"));
  await page.keyboard.type("Checked\n");
  assert.equal((await operator.call("approval_list")).approvals.length, 1, "Enter in the reason decides nothing");
  await tabTo(page, button(page, "Approve"));
  await page.keyboard.press("Enter");
  await page.locator("h2:focus", { hasText: "Approved" }).waitFor();

  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").waitFor();
  await page.keyboard.type("pay_");
  await page.getByRole("option", { name: "payout", selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await tabTo(page, button(page, "Halt"));
  await page.keyboard.press("Enter");
  await page.locator("dialog input:focus").waitFor();
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  assert.ok(await isFocused(button(page, "Halt")), "a dialog gives the focus back");
  await page.keyboard.press("Enter");
  await page.locator("dialog input:focus").waitFor();
  await page.keyboard.type("By keyboard\n");
  await shows(page, ": By keyboard");
  assert.equal((await agent.attempt("tool_call", input)).error.code, "HALTED");
});

journey(
  "every page fits a phone, and passes axe's checks of WCAG 2 AA",
  { model: supportModel },
  async ({ server, open }) => {
    const addresses = Object.values(await seed(server));
    const page = await open("");
    await page.evaluate(axe.source);
    const found = [];
    for (const [index, address] of addresses.entries()) {
      // The themes take turns, since most pages share their parts.
      await page.emulateMedia({ colorScheme: index % 2 ? "dark" : "light" });
      await page.setViewportSize(PHONE);
      await visitAndSettle(page, address);
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
        found.push(`${address}: too wide`);
      await page.setViewportSize(DESKTOP);
      const { violations } = await page.evaluate(() =>
        window.axe.run({ runOnly: ["wcag2a", "wcag2aa"], preload: false, resultTypes: ["violations"] }),
      );
      found.push(...violations.map(({ id, nodes }) => `${address}: ${id} at ${nodes[0].html}`));
    }
    assert.deepEqual(found, []);
  },
);
