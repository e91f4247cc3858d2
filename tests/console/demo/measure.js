// Fills a store with 100,000 runs, 10,000 tools and runs of 10,000 steps, and times the pages that show them.
import { launch, newProfile, signIn, visit } from "../harness/browser.js";
import { Server } from "../harness/server.js";

const [RUNS, TOOLS, STEPS, TRIES] = [100_000, 10_000, 10_000, 5];

const tool = (index) => `import { defineTool } from "toolwright";
import * as z from "zod";
export default defineTool({
  id: "tool_${index}",
  description: "Add ${index} to a number.",
  inputSchema: z.object({ n: z.number() }),
  execute: ({ n }) => n + ${index},
});`;

async function repeat(times, atOnce, task) {
  let next = 0;
  const worker = async () => {
    while (next < times) await task(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

/** Gives each page as its address, and a text that shows once it is all there. */
async function fill({ operator }) {
  const release = (name, steps) => operator.release(name, { "workflow.yaml": JSON.stringify({ name, steps }) });
  const assign = (id, value) => ({ id, type: "assign", parameters: { value } });
  await release("tiny", [assign("say", "Done")]);
  await release(
    "straight",
    Array.from({ length: STEPS }, (_, index) => assign(`s${index + 1}`, "x")),
  );
  await release("loop", [
    assign("count", "${add(input, 1)}"),
    {
      id: "check",
      type: "conditional",
      parameters: { condition: `\${lt(input, ${STEPS / 2})}` },
      branches: { true: "count", false: "ask" },
    },
    { id: "ask", type: "human_approval", parameters: { prompt: "Enough?" } },
  ]);
  const [straight, loop] = [await operator.flow("straight", "go"), await operator.flow("loop", "0")];
  await repeat(RUNS, 32, () => operator.flow("tiny", "go"));
  await repeat(TOOLS, 4, (index) => operator.release(`script-${index}`, { "index.ts": tool(index) }));
  return {
    Inbox: ["inbox", "What you are approving"],
    Runs: ["runs", "Next page"],
    "Runs, filtered to the one that waits": ["runs?status=waiting", "At the step ask"],
    "A waiting run that has looped": [`runs/${loop.runId}`, "Steps 9,902 to", "human_approval"],
    "A run of as many different steps": [`runs/${straight.runId}`, "Steps 9,901 to", "nearest of"],
    Catalog: ["catalog", "1 to 50 of"],
    "Catalog, searched": ["catalog?search=tool_9999", "script-9999"],
    "The chart of the workflow with all the runs": ["catalog/tiny", "Mean latency", "No live entry calls"],
  };
}

const server = await Server.start();
const browser = await launch();
try {
  const pages = await fill(server);
  const page = await signIn((await newProfile(browser, server)).context, server.operator);
  await page.getByText("What you are approving").waitFor();
  for (const [name, [address, ...texts]] of Object.entries(pages)) {
    const times = [];
    while (times.length < TRIES) {
      await visit(page, "nowhere");
      await page.getByText("There is no such page").waitFor();
      times.push(await page.evaluate(timeUntilShown, { address, texts }));
    }
    times.sort((one, other) => one - other);
    console.log(`${name}: median ${times[TRIES >> 1]} ms, slowest ${times.at(-1)} ms`);
  }
} finally {
  await browser.close();
  await server.remove();
}

/** Runs in the page. */
async function timeUntilShown({ address, texts }) {
  const began = performance.now();
  location.hash = `#/${address}`;
  const isShown = () => texts.every((text) => document.querySelector("main").textContent.includes(text));
  while (!isShown()) {
    if (performance.now() - began > 60_000) throw new Error(`${address} never shows ${texts}`);
    await new Promise(requestAnimationFrame);
  }
  await new Promise(requestAnimationFrame);
  return Math.round(performance.now() - began);
}
