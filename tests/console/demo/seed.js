// A store in which an agent has been at work, made through the public operations alone.
import { startModel } from "../harness/model.js";
import { Server } from "../harness/server.js";
import { COUPON_BUG, COUPON_MEND, files, supportModel } from "./entries.js";

const QUOTAS = "[quota]\nscripts = 50\nrevisions_per_hour = 60\nactive_runs = 100\ntokens_per_day = 20000\n";
const TIERS = ["standard", "silver", "gold"];

export async function startDemo() {
  const model = await startModel(supportModel);
  const server = await Server.start(model.settings + QUOTAS);
  const stop = () => server.remove().then(model.close);
  try {
    return { server, stop, addresses: await seed(server) };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Gives the address of each page that is worth a look. */
export async function seed(server) {
  const { operator, agent } = server;
  const shop = await server.client("user", "storefront");
  await operator.call("secret_set", { name: "CARRIER_KEY", value: "not-a-real-key", hosts: ["rates.carrier.example"] });
  for (const name of ["discount", "shipping"]) await agent.release(name, files(name));
  for (const name of ["payout", "ledger", "support", "onboarding"]) await operator.release(name, files(name));

  const ticket = (order, message) => shop.flow("support", { order, message, total: 180, tier: "gold" });
  const price = async (times) => {
    for (let call = 0; call < times; call++) {
      await shop.attempt("tool_call", {
        name: "calculate_discount",
        input: { total: 40 + call, tier: TIERS[call % 3] },
      });
    }
  };

  await price(60);
  for (let order = 1030; order < 1040; order++) {
    await ticket(`A-${order}`, order % 3 ? "What would it cost to send this to Oslo?" : "Do you sell gift cards?");
  }
  await agent.release("discount", files("discount", COUPON_BUG), { reason: "Accept coupons in any case" });
  const failed = await ticket("A-1040", "The lamp arrived broken.");
  await price(20);
  const canary = { mode: "canary", percent: 25, reason: "A coupon is optional" };
  await agent.release("discount", files("discount", COUPON_MEND), canary);
  await price(80);

  await agent.release("shipping", files("shipping-next"), { mode: "shadow" });
  for (const country of ["DE", "DE", "NO", "DE", "DE", "FR", "DE"]) {
    await shop.call("tool_call", { name: "quote_shipping", input: { country, grams: 900 } });
  }
  const reason = "Our flat rate abroad is out of date, so ask the carrier.";
  const promotion = await agent.call("script_promote", { scriptId: "shipping", reason });

  for (const supplier of ["Lamps Ltd", "Paper Co"]) {
    const { runId, pendingAction } = await shop.flow("onboarding", supplier);
    const answer = [
      { questionId: "payment", isSkipped: false, answer: "Within 30 days" },
      { questionId: "note", isSkipped: true },
    ];
    await operator.call("answer_ask", { runId, actionId: pendingAction.id, answer });
  }
  const answered = await ticket("A-1041", "Can you send it to Bergen?");
  const payout = await shop.call("tool_call", { name: "pay_out", input: { order: "A-1033", cents: 12900 } });
  const waiting = await ticket("A-1042", "The kettle leaks, and I would like my money back.");
  const asking = await shop.flow("onboarding", "Glassworks");
  const { calls } = await operator.call("call_list", { name: "discount", failed: true });

  return {
    "inbox-promotion": `inbox/${promotion.approvalId}`,
    "inbox-call": `inbox/${payout.run.pendingAction.id}`,
    "inbox-confirmation": `inbox/${waiting.pendingAction.id}`,
    "inbox-questions": `inbox/${asking.pendingAction.id}`,
    inbox: "",
    catalog: "catalog",
    entry: "catalog/discount",
    "entry-revisions": "catalog/discount/revisions",
    "entry-tool": "catalog/discount/tool",
    "entry-source": "catalog/support/source",
    "entry-changes": "catalog/discount/changes",
    "entry-try": "catalog/discount/try",
    "entry-calls": "catalog/discount/calls",
    call: `calls/${calls[0].callId}`,
    runs: "runs",
    "run-waiting": `runs/${waiting.runId}`,
    "run-completed": `runs/${answered.runId}?step=draft_reply`,
    "run-failed": `runs/${failed.runId}`,
    "read-models": "data",
    artifacts: "data/artifacts",
    records: "data/records",
    usage: "operations",
    audit: "operations/audit",
    tokens: "operations/tokens",
    secrets: "operations/secrets",
  };
}
