import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { COUPON_BUG, COUPON_MEND, files } from "../demo/entries.js";
import { visit } from "../harness/browser.js";
import { button, confirm, journey, link, row, section, shows, workflow } from "../harness/journey.js";

const node = (page, name) => link(section(page, "Path"), name);
const cue = new EventEmitter();

async function* hesitantModel(messages) {
  if (messages.at(-1).role !== "tool") return yield { tool: "quote_shipping", input: { country: "NO", grams: 400 } };
  const cued = once(cue, "go on");
  yield "It costs ";
  await cued;
  yield "twelve eighty.";
}

journey("a run is followed as it happens", { model: hesitantModel }, async ({ operator, open }) => {
  await operator.release("shipping", files("shipping"));
  const steps = [
    { id: "start", type: "wait_signal", parameters: { signal_name: "begin" } },
    { id: "quote", type: "llm_call" },
    {
      id: "gate",
      type: "human_approval",
      parameters: { prompt: "Send it?", on_reject: "skip" },
      branches: { true: "send", false: "drop" },
    },
    { id: "send", type: "assign", parameters: { value: "Sent: ${input}" }, next: "" },
    { id: "drop", type: "assign", parameters: { value: "Dropped" } },
  ];
  await operator.release("quote", workflow("quote", steps));
  const { runId } = await operator.flow("quote", "To Oslo");
  const page = await open("runs");
  await Promise.all([page.waitForResponse(`**/${runId}/events`), link(page, "quote").click()]);
  await node(page, "start: active").waitFor();
  await node(page, "quote: unvisited").waitFor();

  await confirm(page, "Send it", "Send");
  await node(page, "quote: active").waitFor();
  await shows(page.getByLabel("The model is writing"), "It costs");
  cue.emit("go on");
  await node(page, "gate: active").waitFor();
  await button(page, "Approve").click();
  await shows(page, "Completed", "Sent: It costs twelve eighty.");
  await node(page, "send: succeeded").waitFor();
  await node(page, "drop: unvisited").waitFor();
  assert.deepEqual(await page.locator(".edge.taken text").allTextContents(), ["true"]);

  const timeline = section(page, "Timeline");
  await timeline.getByText("Tool quote_shipping").click();
  await shows(timeline, '"grams": 400', '"cents": 1280');
  await timeline.getByText("Model assistant").first().click();
  await shows(timeline, "Prompt", "Tools that it called");
  await node(page, "gate: succeeded").click();
  await page.getByRole("link", { name: "workflow.yaml:" }).click();
  await shows(page.locator("[aria-current=location]"), /"id": "gate"|^\s*\{$/);
});

journey(
  "a failure shows its line, is pinned, and is retried once it is mended",
  {},
  async ({ operator, agent, open }) => {
    await agent.release("discount", files("discount", COUPON_BUG));
    const steps = [{ id: "price", type: "tool_call", parameters: { tool: "calculate_discount" } }];
    await operator.release("checkout", workflow("checkout", steps));
    const { runId } = await operator.flow("checkout", { total: 200, tier: "gold" });

    const page = await open(`runs/${runId}`);
    await shows(page, "TOOL_EXECUTION_FAILED", "discount r1 · index.ts:20", "pricing { total: 200");
    await shows(page.locator("[aria-current=location]"), "coupon!.toUpperCase()");
    await node(page, "price: failed").waitFor();
    await confirm(page, "Pin as a case", "Pin");
    assert.deepEqual((await operator.call("workflow_status", { flowName: "checkout" })).pinnedCalls, [runId]);

    await operator.release("discount", files("discount", COUPON_MEND));
    await confirm(page, "Retry", "Retry");
    await shows(page, "Completed", '"discount": 30');
    assert.ok(!page.url().includes(runId));

    await visit(page, "catalog/checkout");
    await confirm(page, "Unpin", "Unpin");
    await section(page, "Pinned cases").waitFor({ state: "detached" });
  },
);

journey("runs are filtered and paged, and a step that fails shows its YAML", {}, async ({ operator, open }) => {
  const yaml =
    "name: strict\nsteps:\n  - { id: first, type: assign, parameters: { value: '' } }\n  - { id: check, type: guard }\n";
  await operator.release("strict", { "workflow.yaml": yaml });
  await operator.release(
    "echo",
    workflow("echo", [{ id: "say", type: "assign", parameters: { value: "Said ${input}." } }]),
  );
  await operator.flow("strict", "x");
  await operator.flow("echo", "first");
  await Promise.all(Array.from({ length: 50 }, () => operator.flow("echo", "later")));

  const page = await open("runs?workflow=echo");
  await link(page, "Next page").waitFor();
  assert.equal(await row(page, "Said later.").count(), 50);
  await link(page, "Next page").click();
  await page.reload();
  await shows(page, "Said first.");
  assert.equal(await page.locator("tbody tr").count(), 1);

  await link(page, "Failed").click();
  await shows(page, "No run matches");
  await page.getByRole("searchbox").fill("");
  await link(page, "strict").click();
  await shows(page.locator("[aria-current=location]"), "id: check");
});

journey("a long run and a large graph are shown a part at a time", {}, async ({ operator, open }) => {
  const steps = Array.from({ length: 250 }, (_, index) => ({
    id: `s${index + 1}`,
    type: "assign",
    parameters: { value: "x" },
  }));
  await operator.release("long", workflow("long", steps));
  const page = await open(`runs/${(await operator.flow("long", "go")).runId}`);
  await shows(page, "Steps 151 to 250", "nearest of 250 steps");
  await node(page, "s250: succeeded").waitFor();
  assert.equal(await section(page, "Timeline").getByRole("listitem").count(), 100);
  await link(page, "First").click();
  await shows(page, "Steps 1 to 100");
  await link(page, "Later").click();
  await shows(page, "Steps 101 to 200");
});
