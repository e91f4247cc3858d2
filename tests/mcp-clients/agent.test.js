// An official client plays the Agent of examples/changelog.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cp } from "node:fs/promises";
import { test } from "node:test";

import { command, connect, generations } from "./connect.js";

async function inTheExample(generation, cwd) {
  const filter = (path) => !path.endsWith(".toolwright");
  await cp(new URL("../../examples/changelog", import.meta.url), cwd, { recursive: true, filter });
  execFileSync(command, ["push", "--promote"], { cwd });
  const args = ["mcp", ".", "--project", "project"];
  return { transport: new generation.StdioClientTransport({ command, args, cwd }) };
}

for (const [era, generation] of Object.entries(generations)) {
  test(`a client of ${era} plays an Agent, and its user confirms`, { timeout: 120_000 }, async (t) => {
    const forms = [];
    const fillIn = (form) => {
      forms.push(form.message);
      return { action: "accept", content: { isConfirmed: true } };
    };
    const client = await connect(t, generation, inTheExample, { fillIn });
    const call = async (name, args) => {
      const { isError, content, structuredContent } = await generation.callTool(client, { name, arguments: args });
      assert.ok(!isError, content[0].text);
      return structuredContent;
    };
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "claim_agent_call"));

    const { runId, pendingAgentCall } = (await call("flow", { flowName: "changelog", intent: "lost row" })).run;
    const { task, ownerToken } = await call("claim_agent_call", { runId, callId: pendingAgentCall.id, claimId: "a" });
    const owned = { runId, callId: task.callId, ownerToken };
    const asset = task.skills[0].assets.find(({ name }) => name.endsWith("examples.md"));
    assert.match((await call("read_agent_asset", { ...owned, assetId: asset.id })).content, /The entry/);

    const use = (toolId, input) => call("call_agent_tool", { ...owned, toolCallId: toolId, toolId, input });
    assert.equal((await use("read_brief", {})).output.change, "lost row");
    await use("save_entry", { kind: "Fixed", text: "Exports keep their last row." });
    const { run } = await call("complete_agent_call", { ...owned, result: { outcome: "drafted" } });

    assert.equal(run.status, "completed");
    assert.match(forms.join(), /- Fixed: Exports keep their last row/);
    assert.equal((await call("get_record", { recordId: runId })).record.data.entry.kind, "Fixed");
  });
}
