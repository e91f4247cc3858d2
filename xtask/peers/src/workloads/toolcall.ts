import type { Workload } from "../compare.ts";
import { connect } from "../drive/mcp.ts";
import { peakMib } from "../drive/memory.ts";
import type { Command } from "../drive/process.ts";
import { workspace } from "../drive/toolwright.ts";
import { medianMs, perSecond } from "../measure.ts";
import { CALL, check, SDK_SERVER, SOURCE } from "./discount.ts";

type Key = "latency" | "rate" | "memory";

export const toolcall: Workload<Key> = {
  peer: "MCP SDK",
  measures: {
    latency: { what: "Median tool call over MCP", unit: "µs" },
    rate: { what: "Tool calls, 32 at once", unit: "calls/s" },
    memory: { what: "Peak memory over those calls", unit: "MiB" },
  },
  ours: (folder, binary) => load(workspace(folder, binary, { "scripts/discount.ts": SOURCE }).command("mcp")),
  theirs: () => load(SDK_SERVER),
};

async function load(server: Command): Promise<Record<Key, number>> {
  const client = await connect(server);
  const call = () => client.call(CALL).then(check);
  // Lets the peer's JIT compiler, and this client's, do their work.
  await medianMs(3000, call);
  const latency = 1000 * (await medianMs(5000, call));
  const rate = await perSecond(15_000, 32, call);
  return { latency, rate, memory: peakMib(client.pid) };
}
