// `cargo test` runs this, with TOOLWRIGHT naming the binary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { listFixtures, listScenarios, runScenarios, serve } from "./suite.js";

const STATELESS = "2026-07-28";

/** The first column of the tables: `scenario`, or `scenario:check`. */
const listed = readFileSync(new URL("not-applicable.md", import.meta.url), "utf8")
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .flatMap((row) => row.split("|")[1].match(/(?<=`)[\w:$-]+(?=`)/g));

const scenarios = await listScenarios();

test("the list names only scenarios that the suite has", () => {
  assert.deepEqual(listed.filter((entry) => !scenarios.has(entry.split(":")[0])), []);
});

test("the suite has no scenario that neither generation runs", () => {
  const isRun = (name) => ["2025-11-25", STATELESS].some((revision) => belongsTo(revision, name));
  assert.deepEqual([...scenarios.keys()].filter((name) => !isRun(name)), []);
});

for (const revision of ["2025-11-25", STATELESS]) {
  test(`the conformance suite, at ${revision}`, { timeout: 300_000 }, async (t) => {
    const url = await serve(t);
    // Some scenarios would take the failure of a missing tool for its result.
    const tools = (await send(url, "tools/list")).result.tools.map((tool) => tool.name);
    assert.deepEqual((await listFixtures()).filter((name) => !tools.includes(name)), [], "fixtures that are not live");

    // A revision's requirements are frozen, so later scenarios have to be asked for by name.
    const required = await runScenarios(url, "--requirements", revision);
    const runAlone = async (name) =>
      (await runScenarios(url, "--scenario", name, "--spec-version", revision, "--force")).get(name);

    for (const name of [...scenarios.keys()].filter((name) => belongsTo(revision, name))) {
      await t.test(listed.includes(name) ? `${name} does not apply` : `${name} passes`, async () => {
        let checks = required.get(name) ?? (await runAlone(name));
        // This one gives some replies half a second, which a busy machine can miss.
        for (let retries = name === "server-stateless" ? 2 : 0; retries && faultsOf(name, checks).length; retries--) {
          checks = await runAlone(name);
        }
        const faults = faultsOf(name, checks);
        assert.ok(faults.length === 0, faults.join("\n"));
      });
    }
  });
}

test("what the suite checks only under names that Toolwright cannot have", { timeout: 120_000 }, async (t) => {
  const url = await serve(t);
  const call = (params) => send(url, "tools/call", { name: "test_input_required_result_elicitation", ...params });
  const filledIn = { action: "accept", content: { name: "Ada" } };
  const ask = async () => {
    const { inputRequests, requestState } = (await call()).result;
    const [[key, { method }]] = Object.entries(inputRequests);
    assert.equal(method, "elicitation/create");
    return { requestState, inputResponses: { [key]: filledIn } };
  };

  await t.test("a form's answer completes the call, and responses that were not asked for are ignored", async () => {
    const { requestState, inputResponses } = await ask();
    const { result } = await call({ requestState, inputResponses: { unasked: filledIn, ...inputResponses } });
    assert.deepEqual(result.structuredContent, { result: "Ada" });
  });

  await t.test("an altered `requestState` gets a JSON-RPC error", async () => {
    const { requestState, inputResponses } = await ask();
    const reply = await call({ requestState: `${requestState}x`, inputResponses });
    assert.equal(reply.error?.code, -32602, JSON.stringify(reply));
  });
});

/** The suite runs the scenarios of extensions in the stateless generation. */
function belongsTo(revision, name) {
  return scenarios.get(name).some((tag) => tag === revision || (tag === "extension" && revision === STATELESS));
}

/** Where a scenario's checks differ from what the list says. */
function faultsOf(name, checks) {
  const failed = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  const describe = ({ id, errorMessage, details }) => `${id}: ${errorMessage}\n  ${JSON.stringify(details)}`;
  // The suite holds every message against the protocol's schema, whatever the scenario is about.
  const isOfWire = ({ id }) => id === "wire-schema-valid";
  const passedAny = checks.some((check) => check.status === "SUCCESS" && !isOfWire(check));
  if (listed.includes(name)) {
    return passedAny && failed.length === 0 ? ["it passes: take it off the list"] : failed.filter(isOfWire).map(describe);
  }
  const excused = listed.filter((entry) => entry.startsWith(`${name}:`)).map((entry) => entry.slice(name.length + 1));
  const stale = excused.filter((id) => checks.every((check) => check.id !== id || check.status === "SUCCESS"));
  return [
    ...failed.filter(({ id }) => !excused.includes(id)).map(describe),
    ...stale.map((id) => `${id} passes, or is gone: take it off the list`),
    ...(passedAny ? [] : ["none of its checks passed"]),
  ];
}

/** One request of a stateless client that has forms. */
async function send(url, method, params = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  const headers = {
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": STATELESS,
    "Mcp-Method": method,
    ...(params.name && { "Mcp-Name": params.name }),
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
  const text = await (await fetch(url, { method: "POST", headers, body })).text();
  return JSON.parse(text.match(/^data: ?(\{.*)$/m)?.[1] ?? text);
}
