// A run's questions, through the client's forms.

import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, generations, relayedAs, transports } from "./connect.js";

const ask = (id) => ({ id, type: "human_input", parameters: { prompt: `${id}?`, variable: id } });
const gate = { id: "gate", type: "human_approval", parameters: { prompt: "Ship it?" } };
const wipe = `import { defineTool } from "toolwright"; import * as z from "zod";
  export default defineTool({ id: "wipe", description: "Wipes.", destructive: true, inputSchema: z.object({ n: z.number() }),
    examples: [{ input: { n: 1 }, output: { wiped: 1 } }], execute: ({ n }) => ({ wiped: n }) });`;
const accept = (content) => ({ action: "accept", content });

async function open(t, generation, transport, { hasForms = true } = {}) {
  let responses, forms;
  const fillIn = async (form) => {
    forms.push(form);
    const response = responses.shift();
    return typeof response === "function" ? response() : response;
  };
  const client = await connect(t, generation, transport, { fillIn: hasForms && fillIn });
  const send = async (params) => JSON.parse((await generation.callTool(client, params)).content[0].text);

  /** Exactly as many forms must be shown as there are responses. */
  const call = async (name, args, ...given) => {
    [responses, forms] = [[...given], []];
    const result = await send({ name, arguments: args });
    assert.equal(forms.length, given.length, JSON.stringify(result));
    return { ...result, forms };
  };
  const compile = async (flowName, steps, rest, cases) => {
    const sourceFiles = { "workflow.yaml": JSON.stringify({ name: flowName, steps, ...rest }), ...cases };
    assert.deepEqual((await call("workflow_compile", { flowName, sourceFiles })).diagnostics, []);
  };
  const execute = async (steps, ...given) => {
    await compile("draft", steps);
    return call("workflow_execute", { flowName: "draft", intent: "v2" }, ...given);
  };
  return { send, call, compile, execute };
}

const address = (run) => ({ runId: run.runId, actionId: run.pendingAction.id });
const saying = (run, answer) => ({ ...address(run), answer: [{ questionId: run.pendingAction.request[0].id, answer }] });

for (const [era, generation] of Object.entries(generations)) {
  for (const [over, transport] of Object.entries(transports)) {
    test(`forms for a client of ${era}, over ${over}`, { timeout: 120_000 }, async (t) => {
      const { send, call, compile, execute } = await open(t, generation, transport);

      await t.test("questions are asked in turn, within one run", async () => {
        const { run, forms } = await execute([ask("size"), ask("name")], accept({ size: "M" }), accept({ name: "Zoë" }));
        assert.equal(run.output, "Zoë");
        assert.deepEqual(forms.map((form) => form.message.split("asks: ")[1]), ["size?\n\nv2", "name?\n\nM"]);
        assert.equal((await call("list_runs", {})).runs.length, 1);
      });

      await t.test("a tool that asks gives its usual result, or WAITING", async () => {
        const cases = { "cases.yaml": "- { input: {}, mocks: { answers: [M] }, output: M }" };
        const tool = { id: "get_size", description: "Asks.", inputSchema: { type: "object" } };
        await compile("sizer", [ask("size")], { tool }, cases);
        assert.equal((await call("workflow_promote", { flowName: "sizer" })).status, "live");
        assert.equal((await call("get_size", {}, accept({ size: "S" }))).result, "S");
        assert.equal((await call("tool_call", { name: "get_size" }, accept({ size: "L" }))).output, "L");
        assert.equal((await call("flow", { flowName: "sizer", intent: "x" }, accept({ size: "M" }))).run.output, "M");
        assert.equal((await call("get_size", {}, { action: "decline" })).error.code, "WAITING");
      });

      await t.test("a form that gives no answer leaves the run waiting, for `interact`", async () => {
        const { run } = await execute([ask("size")], { action: "cancel" });
        for (const [response, interaction, status] of [
          [{ action: "decline" }, "declined", "waiting"],
          [accept({ size: " " }), "dismissed", "waiting"],
          [accept({ size: "M" }), "answered", "completed"],
        ]) {
          const result = await call("interact", address(run), response);
          assert.deepEqual([result.interaction, result.run.status], [interaction, status]);
        }
        assert.equal((await call("interact", address(run))).error.code, "CONFLICT");
      });

      await t.test("an answer from elsewhere wins over an open form", async () => {
        const { run } = await execute([ask("size")], { action: "cancel" });
        const late = () => send({ name: "answer_ask", arguments: saying(run, "first") }).then(() => accept({ size: "late" }));
        const result = await call("interact", address(run), late);
        assert.deepEqual([result.interaction, result.run.output], ["superseded", "first"]);
      });

      await t.test("a secret is never asked, but what follows an answer or a signal is", async () => {
        const steps = [{ id: "pin", type: "secure_input" }, ask("a"), { id: "go", type: "wait_signal" }, ask("b")];
        const { run } = await execute(steps);
        assert.equal((await call("interact", address(run))).interaction, "unavailable");
        await call("answer_ask", saying(run, "0042"), accept({ a: "1" }));
        assert.equal((await call("signal_run", { runId: run.runId, signalName: "default" }, accept({ b: "2" }))).run.output, "2");
      });

      await t.test("a confirmation goes through a form over stdio only, and never through a call", async () => {
        const { run } = await execute([gate], ...(over === "stdio" ? [{ action: "decline" }] : []));
        assert.equal((await call("answer_ask", { ...address(run), answer: { isConfirmed: true } })).error.code, "FORBIDDEN");
        const inputResponses = { [run.pendingAction.id]: accept({ isConfirmed: true }) };
        const requestState = JSON.stringify({ ...address(run), rounds: 1 });
        const unasked = await send({ name: "interact", arguments: address(run), requestState, inputResponses });
        assert.deepEqual([unasked.interaction, unasked.run.status], ["unavailable", "waiting"]);
        if (over === "stdio") {
          const refused = await call("interact", address(run), accept({ isConfirmed: false, feedback: "Not yet" }));
          assert.equal(refused.run.status, "failed");
          assert.equal((await call("retry_run", { runId: run.runId }, accept({ isConfirmed: true }))).run.output, "v2");
        }
      });

      await t.test("a risky promotion goes through a form over stdio only, and never through a call", async () => {
        const scriptId = "wipe";
        await call("script_compile", { scriptId, sourceFiles: { "index.ts": wipe } });
        const pending = await call("script_promote", { scriptId }, ...(over === "stdio" ? [{ action: "cancel" }] : []));
        assert.equal(pending.status, "pending_approval");
        const inputResponses = { [pending.approvalId]: accept({ isConfirmed: true }) };
        const unasked = send({ name: "script_promote", arguments: { scriptId }, requestState: pending.approvalId, inputResponses });
        await assert.rejects(unasked, { code: -32602 });
        if (over === "stdio") {
          assert.match(pending.forms[0].message, /SENSITIVE_CHANGE/);
          const refused = await call("script_promote", { scriptId }, accept({ isConfirmed: false, feedback: "Not yet" }));
          assert.match(refused.reasons.at(-1).message, /Not yet/);
          assert.equal((await call("script_promote", { scriptId }, accept({ isConfirmed: true }))).status, "live");
        }
      });

      await t.test("so does a call that needs approval", async () => {
        const draft = { scriptId: "wipe", input: { n: 2 } };
        const { run } = await call("script_execute", draft, ...(over === "stdio" ? [{ action: "decline" }] : []));
        const inputResponses = { [run.pendingAction.id]: accept({ isConfirmed: true }) };
        const requestState = JSON.stringify({ ...address(run), rounds: 1 });
        assert.equal((await send({ name: "interact", arguments: address(run), requestState, inputResponses })).run.status, "waiting");
        if (over === "stdio") {
          const { wiped, forms } = await call("wipe", { n: 3 }, accept({ isConfirmed: true }));
          assert.deepEqual([wiped, forms[0].message.includes('"n": 3')], [3, true]);
          assert.equal((await call("wipe", { n: 3 }, accept({ isConfirmed: false }))).error.code, "APPROVAL_DENIED");
          const executed = await call("script_execute", draft, accept({ isConfirmed: true }));
          assert.deepEqual([executed.output, executed.logs], [{ wiped: 2 }, []]);
        }
      });

      await t.test("a long interview comes back within a stateless client's patience", async () => {
        const ids = [..."abcdefghijkl"];
        const responses = ids.slice(0, era === "initialize" ? 12 : 8).map((id) => accept({ [id]: id }));
        const { run } = await execute(ids.map(ask), ...responses);
        assert.equal(run.status, era === "initialize" ? "completed" : "waiting");
      });
    });
  }

  test(`a client of ${era} with no forms gets the waiting run`, async (t) => {
    const { execute } = await open(t, generation, transports.stdio, { hasForms: false });
    assert.equal((await execute([ask("size")])).run.status, "waiting");
  });

  test(`a client of ${era} confirms through \`--server\` only with a person's token`, async (t) => {
    const [author, operator] = [await open(t, generation, relayedAs("author")), await open(t, generation, relayedAs("operator"))];
    assert.equal((await author.execute([gate])).run.status, "waiting");
    assert.equal((await operator.execute([gate], accept({ isConfirmed: true }))).run.status, "completed");
  });
}
