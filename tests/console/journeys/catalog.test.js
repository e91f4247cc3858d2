import assert from "node:assert/strict";
import { COUPON_BUG, COUPON_MEND, files } from "../demo/entries.js";
import { visit } from "../harness/browser.js";
import { button, confirm, journey, link, row, section, shows, workflow } from "../harness/journey.js";
import { eventually } from "../harness/server.js";

const ORDER = { name: "calculate_discount", input: { total: 200, tier: "gold" } };

journey("an entry shows its revisions, its tool, its callers and its chart", {}, async ({ operator, agent, open }) => {
  await agent.release("discount", files("discount"));
  const steps = [{ id: "price", type: "tool_call", parameters: { tool: ORDER.name } }];
  await operator.release("checkout", workflow("checkout", steps));
  for (let call = 0; call < 10; call++) await agent.call("tool_call", ORDER);
  await agent.release("discount", files("discount", COUPON_BUG));
  await eventually(async () => (await agent.attempt("tool_call", ORDER)).revision === 1);

  const page = await open("catalog");
  await shows(row(page, "discount"), "Work out the discount");
  await page.getByLabel("Search the catalog").fill("calculate_");
  await row(page, "checkout").waitFor({ state: "detached" });
  await link(page, "discount").click();
  await shows(page, "r2 was rolled back automatically");
  await page.getByRole("img", { name: "r1 live; r2 live; back to r1" }).waitFor();
  await shows(row(page.getByRole("table", { name: "Totals" }), "r2"), "(100%)");
  await page.locator(".chart rect.failures").first().waitFor();
  await link(section(page, "What depends on it"), "checkout").waitFor();

  await link(page, "Revisions").click();
  await shows(row(page.getByRole("table", { name: "Revisions" }), "r2"), "Rolled back", "author coding-agent");
  await link(page, "Tool").click();
  await shows(section(page, ORDER.name), "When to use: Before quoting", "Read only", '"silver"');
  await link(page, "Calls").click();
  await link(page, "Failed").click();
  await row(page, "toUpperCase").first().click();
  await shows(page.locator("[aria-current=location]"), "coupon!.toUpperCase()");
  await confirm(page, "Pin as a case", "Pin", { "The right output": '{"discount": 30}' });
  await visit(page, "catalog/discount/revisions");
  await button(row(page, "Rolled back"), "Promote").click();
  await button(page.getByRole("dialog"), "Promote").click();
  await shows(page.getByRole("dialog"), "r2 was refused", "pinned");
});

journey(
  "a revision is a canary, is withdrawn, goes live, is halted and is rolled back",
  {},
  async ({ agent, open }) => {
    await agent.release("discount", files("discount"));
    await agent.compile("discount", files("discount", COUPON_MEND));
    const standing = async () => {
      const { liveRevision, canary } = await agent.call("script_status", { scriptId: "discount" });
      return [liveRevision, canary?.percent];
    };
    const page = await open("catalog/discount");
    await confirm(page, "Promote r2", "Promote", { "Canary It answers": true, "Share of calls": "30" });
    await shows(page, "r2 is a canary, with 30% of calls");
    assert.deepEqual(await standing(), [1, 30]);
    await confirm(page, "Roll back", "Roll back");
    assert.deepEqual(await standing(), [1, undefined]);

    await link(page, "Revisions").click();
    await page.getByText("Canary r2 at 30%").waitFor({ state: "detached" });
    await confirm(page, "Promote", "Promote");
    await shows(page, "Live r2");
    await confirm(page, "Halt", "Halt", { Reason: "It looks wrong" });
    assert.equal((await agent.attempt("tool_call", ORDER)).error.code, "HALTED");
    await confirm(page, "Roll back", "Roll back", { Reason: "Back to what worked" });
    await confirm(page, "Lift the halt", "Lift");
    assert.equal((await agent.call("tool_call", ORDER)).revision, 1);
    await shows(section(page, "History"), "It looks wrong", "Back to what worked");
  },
);

journey("an operator's own risky promotion is shown before it is approved", {}, async ({ agent, open }) => {
  await agent.compile("shipping", files("shipping-next"));
  const page = await open("catalog/shipping");
  await confirm(page, "Promote r1", "Promote");
  await shows(section(page, "Grants"), "rates.carrier.example");
  assert.equal((await agent.call("script_status", { scriptId: "shipping" })).liveRevision, null);
});

const ECHO = `import { defineTool } from "toolwright";
import * as z from "zod";
export default defineTool({
  id: "echo",
  description: "Announce an order.",
  inputSchema: z.strictObject({
    name: z.string(),
    amount: z.int().positive(),
    size: z.enum(["small", "large"]),
    isGift: z.boolean().optional(),
    address: z.object({ city: z.string() }),
    billing: z.object({ city: z.string() }).optional(),
    tags: z.array(z.string()).default([]),
  }),
  grants: { publish: ["order.made"] },
  async execute(input, access) {
    await access.publish("order.made", { name: input.name });
    return input;
  },
});`;

journey("a tool is tried through a form from its schema, dry and live", {}, async ({ operator, open }) => {
  await operator.release("echo", { "index.ts": ECHO });
  const calls = async () => (await operator.call("call_list", { name: "echo", failed: false })).calls;
  const page = await open("catalog/echo/try");
  await page.getByLabel("name").fill("007");
  await page.getByLabel("amount").fill("-2");
  await page.getByLabel("size").selectOption("large");
  await page.getByLabel("isGift").selectOption("false");
  await page.getByRole("group", { name: "address" }).getByLabel("city").fill("Oslo");
  await page.getByLabel("tags").fill("[oops");
  await button(page, "Dry run").click();
  await shows(page, "is not JSON");
  await page.getByLabel("tags").fill('["new"]');
  await button(page, "Dry run").click();
  await page.getByLabel("amount").and(page.locator("[aria-invalid]")).fill("2");
  await page.keyboard.press("Enter");
  await shows(section(page, "Result"), "Dry run", '"city": "Oslo"', "Publish order.made");
  assert.deepEqual(await calls(), []);

  await button(page, "Run live").click();
  await link(page, "Open the call").click();
  await shows(section(page, "Timeline"), "Publish order.made");
  const sent = { name: "007", amount: 2, size: "large", isGift: false, address: { city: "Oslo" }, tags: ["new"] };
  assert.deepEqual(
    (await calls()).map(({ input }) => input),
    [sent],
  );
});

journey("a workflow is tried with mocks", {}, async ({ operator, open }) => {
  await operator.release("summary", workflow("summary", [{ id: "sum_up", type: "llm_call" }]));
  const page = await open("catalog/summary/try");
  await page.getByRole("textbox", { name: "Input" }).fill("A long story");
  await button(page, "Dry run").click();
  await shows(section(page, "Result"), "UNMOCKED_EFFECT");
  await page.getByText("Answer the effects").click();
  await page.getByLabel("Mocks").fill('{"ai": ["A short story"]}');
  await button(page, "Dry run").click();
  await shows(section(page, "Result"), "Completed", "A short story", "Model assistant");
  assert.deepEqual((await operator.call("list_runs")).runs, []);
});
