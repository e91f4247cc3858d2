// `cargo test` runs this, with TOOLWRIGHT naming the binary.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { connect, generations, transports } from "./connect.js";

const shop = (file) => readFileSync(new URL(`../../examples/shop/${file}`, import.meta.url), "utf8");

const script = (fields) => `
  import { defineTool, ToolError } from "toolwright";
  import * as z from "zod";
  const Tree = z.object({ name: z.string(), get children() { return z.array(Tree); } });
  export default defineTool({ description: "A tool.", inputSchema: z.object({}), ${fields} });`;

for (const [era, generation] of Object.entries(generations)) {
  for (const [over, open] of Object.entries(transports)) {
    test(`a client of ${era}, over ${over}`, { timeout: 120_000 }, async (t) => {
      const changes = new EventEmitter();
      const client = await connect(t, generation, open, { changes });
      const call = (name, args, options) => generation.callTool(client, { name, arguments: args }, options);
      const result = async (name, args) => {
        const { isError, content, structuredContent } = await call(name, args);
        assert.ok(!isError, content[0].text);
        assert.deepEqual(JSON.parse(content[0].text), structuredContent);
        return structuredContent;
      };
      const compile = (scriptId, source) => result("script_compile", { scriptId, sourceFiles: { "index.ts": source } });

      // Listing is what makes a client check a tool's results against its output schema.
      const release = async (name, source) => {
        assert.deepEqual((await compile(name, source)).diagnostics, []);
        const changed = once(changes, "tools");
        assert.equal((await result("script_promote", { scriptId: name })).status, "live");
        await changed;
        return (await client.listTools()).tools.find((tool) => tool.name === name);
      };

      await t.test("is offered an author's operations, in under 24 KB", async () => {
        const { tools } = await client.listTools();
        assert.ok(tools.some((tool) => tool.name === "script_compile"));
        assert.ok(tools.every((tool) => !tool.name.startsWith("token_")));
        assert.ok(JSON.stringify(tools).length < 24_000);
      });

      await t.test("mends a script, promotes it, and calls it as a tool", async () => {
        const broken = shop("scripts/discount.ts").replace("whenToUse", "whenToUs");
        const [{ hint }] = (await compile("calculate_discount", broken)).diagnostics;
        const tool = await release("calculate_discount", broken.replace("whenToUs", hint.match(/`(\w+)`/)[1]));
        assert.deepEqual(tool.outputSchema.required, ["discount"]);
        assert.deepEqual(await result(tool.name, { order_total: 400, customer_tier: "gold" }), { discount: 60 });
      });

      await t.test("reads the error of a tool that has an output schema", async () => {
        const { isError, content } = await call("calculate_discount", { order_total: 1, customer_tier: "tin" });
        assert.ok(isError);
        assert.equal(JSON.parse(content[0].text).error.issues[0].path, "customer_tier");
      });

      await t.test("accepts outputs that are recursive, or no object", async () => {
        const tree = { name: "a", children: [{ name: "b", children: [] }] };
        for (const [name, schema, output, expected] of [
          ["tree", "Tree", tree, tree],
          ["forest", "z.array(Tree)", [tree], { result: [tree] }],
          ["maybe", "Tree.nullable()", tree, { result: tree }],
          ["word", "z.string()", "hi", { result: "hi" }],
        ]) {
          const json = JSON.stringify(output);
          const fields = `outputSchema: ${schema}, examples: [{ input: {}, output: ${json} }], execute: () => (${json})`;
          assert.ok((await release(name, script(`id: "${name}", ${fields}`))).outputSchema);
          assert.deepEqual(await result(name, {}), expected);
        }
      });

      await t.test("puts the tool in a workflow, and runs it", async () => {
        const sourceFiles = {
          "workflow.yaml": shop("workflows/checkout.yaml").replace("vars.APPROVAL_ABOVE", "5000"),
          "cases.yaml": shop("workflows/checkout.cases.yaml"),
        };
        await result("workflow_compile", { flowName: "checkout", sourceFiles });
        await result("workflow_promote", { flowName: "checkout" });
        const { run } = await result("flow", { flowName: "checkout", intent: '{"total": 400, "tier": "gold"}' });
        assert.equal(run.output, "Pay 340");
      });

      await t.test("cancels a call, and goes on", async () => {
        await compile("slow", script(`id: "slow", execute: () => new Promise((done) => setTimeout(done, 55000))`));
        const controller = new AbortController();
        const cancelled = assert.rejects(call("script_execute", { scriptId: "slow" }, { signal: controller.signal }));
        await result("script_list", {});
        controller.abort();
        await cancelled;
        assert.deepEqual(await result("word", {}), { result: "hi" });
      });
    });
  }
}
