import assert from "node:assert/strict";
import { files } from "../demo/entries.js";
import { button, confirm, journey, link, row, shows } from "../harness/journey.js";
import { Client } from "../harness/server.js";

journey("read models, Artifacts and Records are browsed", {}, async ({ operator, open }) => {
  for (const name of ["ledger", "onboarding"]) await operator.release(name, files(name));
  for (const [order, topic] of [
    ["A-1", "refund"],
    ["A-2", "42"],
    ["A-2", "42"],
  ]) {
    await operator.call("tool_call", { name: "log_ticket", input: { order, topic } });
  }
  const { runId, pendingAction } = await operator.flow("onboarding", "Paper Co");
  const answer = [
    { questionId: "payment", isSkipped: false, answer: "In cash" },
    { questionId: "note", isSkipped: true },
  ];
  await operator.call("answer_ask", { runId, actionId: pendingAction.id, answer });

  const page = await open("data");
  await shows(row(page, "A-1"), "refund");
  await page.getByLabel("Order").selectOption("-tickets");
  await shows(page.locator("tbody tr").first(), "A-2");
  for (const [field, value, key, other] of [
    ["topic", "42", "A-2", "A-1"],
    ["tickets", "1", "A-1", "A-2"],
  ]) {
    await page.getByLabel("Where").selectOption(field);
    await row(page, other).waitFor();
    await page.getByLabel("Equals").fill(value);
    await row(page, other).waitFor({ state: "detached" });
    await row(page, key).waitFor();
  }

  for (const kind of ["Artifacts", "Records"]) {
    await link(page, kind).click();
    await page.getByRole("table", { name: kind }).getByRole("link").click();
    await shows(page, '"payment": "In cash"');
  }
});

journey("a token is shown once and revoked, and a secret is never shown", {}, async ({ server, operator, open }) => {
  const page = await open("operations/tokens");
  await confirm(page, "New token", "Create", { Label: "kiosk" });
  const token = await page.locator("code.whole").innerText();
  const kiosk = new Client(server.url, token);
  assert.equal((await kiosk.call("tool_list")).role, "user");
  await confirm(page, button(row(page, "kiosk"), "Revoke"), "Revoke");
  assert.equal((await kiosk.attempt("tool_list")).error.code, "UNAUTHORIZED");

  await link(page, "Secrets").click();
  await confirm(page, "New secret", "Save", {
    Name: "SHOP_KEY",
    Value: "hunter2-value",
    Hosts: "a.example, b.example",
  });
  await shows(row(page, "SHOP_KEY"), "a.example, b.example");
  const kept = (await page.content()) + (await page.evaluate(() => JSON.stringify(localStorage)));
  assert.ok(!kept.includes("hunter2") && !kept.includes(token));
  await confirm(page, "Replace", "Save", { Value: "another-value" });
  assert.deepEqual((await operator.call("secret_list")).secrets[0].hosts, ["a.example", "b.example"]);
  await confirm(page, "Remove", "Remove");
  await shows(page, "No secrets yet");

  await link(page, "Audit log").click();
  for (const action of ["Token revoke", "Secret set", "Secret remove"])
    await shows(row(page, action), "operator on-call");
});

journey(
  "the kill switch stops everything, and says so on every page",
  { settings: "[quota]\nscripts = 4\n" },
  async ({ agent, open }) => {
    await agent.release("shipping", files("shipping"));
    const quote = () => agent.attempt("tool_call", { name: "quote_shipping", input: { country: "DE", grams: 1 } });
    const page = await open("operations");
    assert.equal(await page.getByRole("meter", { name: "Scripts" }).getAttribute("aria-valuenow"), "25");
    await confirm(page, "Halt everything", "Halt", { Reason: "An incident" });
    assert.equal((await quote()).error.code, "HALTED");

    await link(page, "Runs").click();
    await shows(page, "No runs yet", "Everything is halted.", "An incident");
    await confirm(page, "Lift the halt", "Lift");
    assert.deepEqual((await quote()).output, { cents: 530 });
  },
);
