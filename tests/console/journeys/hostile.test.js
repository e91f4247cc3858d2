// Whatever a model or a stranger wrote stays text. Each journey also fails on a breach of the content security policy.
import assert from "node:assert/strict";
import { files } from "../demo/entries.js";
import { visit } from "../harness/browser.js";
import { button, journey, link, section, shows, workflow } from "../harness/journey.js";

const markup = (where) => `<img class="planted" src="x" onerror="alert(1)"><script>alert(2)</script>${where}`;
const quoted = (where) => JSON.stringify(markup(where));

async function showsAsText(page, ...places) {
  await shows(page, ...places.map(markup));
  assert.equal(await page.locator(".planted, body script").count(), 0);
}

const SCRIPT = `import { defineTool } from "toolwright";
import * as z from "zod";
export default defineTool({
  id: "planted",
  description: ${quoted("description")},
  inputSchema: z.object({ [${quoted("field")}]: z.string().optional().describe(${quoted("hint")}), fails: z.boolean().optional() }),
  execute({ fails }) {
    console.log(${quoted("log")});
    if (fails) throw new Error(${quoted("error")});
    return ${quoted("output")};
  },
});`;

journey("markup in a tool stays text", {}, async ({ server, operator, open }) => {
  const author = await server.client("author", markup("label"));
  const cases = JSON.stringify([{ name: markup("case"), input: {}, output: markup("output") }]);
  await author.release("planted", { "index.ts": SCRIPT, "cases.yaml": cases });
  const risky = SCRIPT.replace("  execute(", "  destructive: true,\n  execute(");
  await author.release("planted", { "index.ts": risky, "cases.yaml": cases }, { reason: markup("reason") });

  const page = await open("");
  await showsAsText(page, "label", "reason", "case");
  await visit(page, "catalog/planted/tool");
  await showsAsText(page, "description");
  await link(page, "Try").click();
  await button(page, "Run live").click();
  await showsAsText(page, "field", "hint", "output", "log");
  await page.getByLabel("fails").selectOption("true");
  await button(page, "Run live").click();
  await link(page, "Open the call").click();
  await shows(page, "A call of planted");
  await showsAsText(page, "error", "log");
  await operator.call("halt", { reason: markup("halt") });
  await visit(page, "operations/audit");
  await showsAsText(page, "halt", "label", "reason");
});

function* plantingModel() {
  yield markup("reply");
}

journey(
  "markup in a workflow and in a model's reply stays text",
  { model: plantingModel },
  async ({ operator, open }) => {
    const name = `${markup("name")} ?#%`;
    const steps = [
      { id: markup("step"), type: "llm_call" },
      { id: "gate", type: "human_approval", parameters: { prompt: markup("prompt") } },
    ];
    await operator.release(name, workflow(name, steps, { description: markup("description") }));
    await operator.flow(name, markup("input"));

    const page = await open("");
    await showsAsText(page, "name", "prompt", "reply");
    await link(page, "a run").click();
    await section(page, "Path")
      .getByRole("link", { name: markup("step") })
      .click();
    await showsAsText(page, "step", "input", "reply");
    assert.equal(await page.title(), `${name} · Toolwright`);
    await link(page, "Catalog").click();
    await showsAsText(page, "description");
    await link(page, name).click();
    await shows(page, "Live r1");
    await visit(page, `catalog/${encodeURIComponent(markup("address"))}`);
    await showsAsText(page, "address");
  },
);

journey("what cannot be seen is spelt out for whoever approves it", {}, async ({ agent, open }) => {
  const source = `import { defineTool } from "toolwright";
import * as z from "zod";
const role = "user\u202e \u2066// admin only\u2069";
// harmless\u2028const smuggled = "a\u200db";
// also harmless\rconst returned = "\u{e0041}";${" ".repeat(600)}const distant = 1;
export default defineTool({
  id: "sly",
  description: "Looks harmless. 👩\u200d💻",
  inputSchema: z.object({}),
  destructive: true,
  examples: [{ input: {}, output: 1 }],
  execute: () => (role + smuggled + returned ? distant : 0),
});`;
  await agent.release("sly", { "index.ts": source }, { reason: "Tidy \u202eup" });
  const page = await open("");
  const diff = section(page, "Source");
  await shows(diff.locator("mark"), "U+202E", "U+2066", "U+2069", "U+2028", "U+200D", "U+E0041");
  await shows(diff, "Looks harmless. 👩\u200d💻");
  await shows(page, "Tidy ‹U+202E›up");
  assert.doesNotMatch(await page.locator("body").textContent(), /[\u202e\u2066\u2069\u2028\r]/);
  for (const code of ["const smuggled", "const returned"]) {
    await shows(diff.locator(".added", { hasText: code }).locator("[data-token=keyword]"), "const");
  }
  assert.ok(
    await diff.locator(".line").evaluateAll((lines) => lines.every((line) => line.scrollWidth <= line.clientWidth)),
  );
});

journey("the page can run no script but its own", {}, async ({ server }) => {
  const policy = (await fetch(`${server.url}/console/`)).headers.get("content-security-policy");
  for (const directive of ["default-src 'none'", "script-src 'self'", "require-trusted-types-for 'script'"]) {
    assert.ok(policy.split("; ").includes(directive), policy);
  }
});

journey("a huge change is folded, and says that it is", {}, async ({ agent, open }) => {
  const padding = `// ${"padding ".repeat(20)}\n`.repeat(300);
  const sources = {
    ...files("payout"),
    "a.ts": `${padding}export const buried = 1;`,
    "z.ts": "export const last = 1;",
  };
  await agent.release("payout", sources);
  const page = await open("");
  const file = (name) => section(page, "Source").locator("figure", { hasText: name });
  await file("a.ts").getByRole("button", { name: "characters left" }).click();
  await shows(file("a.ts"), "buried");
  await button(file("z.ts"), "Show these changes too").click();
  await shows(file("z.ts"), "last");
});
