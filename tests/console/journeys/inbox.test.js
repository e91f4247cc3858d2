import assert from "node:assert/strict";
import { files } from "../demo/entries.js";
import { PHONE } from "../harness/browser.js";
import { button, journey, link, section, shows, workflow } from "../harness/journey.js";
import { eventually } from "../harness/server.js";

async function proposeShipping(agent) {
  await agent.release("shipping", files("shipping"));
  await agent.release("shipping", files("shipping-next"), { mode: "shadow" });
  const shadow = async () => (await agent.call("script_status", { scriptId: "shipping" })).shadow;
  for (const [country, verdict] of Object.entries({ DE: "same", NO: "different" })) {
    // A busy server skips a shadow's call, so it may take more than one.
    await eventually(async () => {
      await agent.call("tool_call", { name: "quote_shipping", input: { country, grams: 900 } });
      return (await shadow())[verdict] > 0;
    });
  }
  return agent.call("script_promote", { scriptId: "shipping", reason: "Rates have changed" });
}

const ended = async (client, runId) =>
  eventually(async () => {
    const { run } = await client.call("get_run", { runId });
    return ["completed", "failed"].includes(run.status) && run;
  });

async function decide(page, verb, reason) {
  await page.getByLabel("Reason").fill(reason);
  await button(page, verb).click();
  await page.getByRole("heading", { name: verb === "Approve" ? "Approved" : "Rejected" }).waitFor();
}

journey("a promotion shows its evidence, and is rejected and then approved", {}, async ({ operator, agent, open }) => {
  await proposeShipping(agent);
  const page = await open("");
  await shows(page, "asked by author coding-agent", "Rates have changed");
  await shows(section(page, "Why it waits"), "New grants", "Regression");
  await shows(section(page, "Grants"), "http: rates.carrier.example", "secrets: CARRIER_KEY");
  await shows(section(page, "Source").locator(".removed"), "const base");
  await shows(section(page, "Source").locator(".added [data-token=keyword]"), "await");
  await shows(section(page, "Schemas").locator(".added"), '"days"');
  await shows(section(page, "Cases"), "2 cases passed, 1 failed", "the live revision: a parcel abroad");
  await shows(section(page, "Shadow of r2"), /[1-9]\d* the same/, /[1-9]\d* different/, '"NO"');
  await button(page, "Replay the last 100 calls").click();
  await shows(section(page, "Replay of r2"), /[1-9]\d* different/);

  const latest = async () => {
    const { liveRevision, history } = await operator.call("script_status", { scriptId: "shipping" });
    const { action, actor, reason } = history.find((entry) => ["approve", "reject"].includes(entry.action));
    return [liveRevision, action, actor, reason];
  };
  await decide(page, "Reject", "Not before the contract");
  assert.deepEqual(await latest(), [1, "reject", "operator on-call", "Not before the contract"]);

  await agent.call("script_promote", { scriptId: "shipping" });
  await link(page, "Next in the inbox").click();
  await decide(page, "Approve", "It is signed");
  await shows(page, "shipping r2 is live", "Nothing waits for you");
  assert.deepEqual(await latest(), [2, "approve", "operator on-call", "It is signed"]);
});

journey("calls are approved and rejected by their exact arguments", {}, async ({ operator, agent, open }) => {
  await operator.release("payout", files("payout"));
  const runs = [];
  for (const cents of [700, 990_000, 5]) {
    runs.push((await agent.call("tool_call", { name: "pay_out", input: { order: "A-1", cents } })).run);
  }
  const page = await open("");
  await shows(section(page, "Arguments"), '"cents": 700');
  await decide(page, "Approve", "");
  assert.deepEqual((await ended(agent, runs[0].runId)).result.output, { paid: 700 });

  await link(page, "Next in the inbox").click();
  await shows(section(page, "Arguments"), '"cents": 990000');
  await decide(page, "Reject", "Far too much");
  const { lastError } = await ended(agent, runs[1].runId);
  assert.equal(lastError.code, "APPROVAL_DENIED");
  assert.match(lastError.message, /Far too much/);

  await link(page, "Next in the inbox").click();
  await shows(section(page, "Arguments"), '"cents": 5');
  await operator.call("approval_decide", { id: runs[2].pendingAction.id, approved: false });
  await shows(page, "This is not waiting");
});

journey("questions are forms", {}, async ({ operator, open }) => {
  await operator.release("onboarding", files("onboarding"));
  const steps = [
    { id: "pin", type: "secure_input", parameters: { prompt: "Your PIN?", variable: "pin" } },
    { id: "draft", type: "assign", parameters: { value: "A first draft" } },
    { id: "gate", type: "human_approval", parameters: { prompt: "Publish it?" } },
  ];
  await operator.release("publish", workflow("publish", steps));
  await operator.release(
    "outer",
    workflow("outer", [{ id: "inner", type: "workflow_call", parameters: { workflow: "publish" } }]),
  );
  const [terms, outer] = [await operator.flow("onboarding", "Glassworks"), await operator.flow("outer", "go")];

  const page = await open("");
  await page.getByRole("radio", { name: "On delivery" }).check();
  await button(page, "Send the answer").click();
  assert.deepEqual(JSON.parse((await ended(operator, terms.runId)).output), {
    supplier: "Glassworks",
    payment: "On delivery",
  });

  await link(page, "Next in the inbox").click();
  await page.locator("input[type=password]").fill("0042");
  await page.keyboard.press("Enter");
  await link(page, "Next in the inbox").click();
  await shows(page.getByRole("article"), "Publish it?", "A first draft");
  await button(page, "Edit first").click();
  await page.getByLabel("What you are approving").fill("A better draft");
  await decide(page, "Approve", "");
  assert.equal((await ended(operator, outer.runId)).output, "A better draft");
});

journey("a promotion is approved on a phone", { viewport: PHONE, hasTouch: true }, async ({ agent, open }) => {
  await proposeShipping(agent);
  const page = await open("");
  await page.getByRole("link", { name: "shipping r2" }).tap();
  await shows(page, "Rates abroad change weekly");
  const { x, y, width, height } = await button(page, "Approve").boundingBox();
  assert.ok(height >= 40 && x + width <= PHONE.width && y + height <= PHONE.height, "Approve is in reach, unscrolled");
  await button(page, "Approve").tap();
  await shows(page, "shipping r2 is live");
});
