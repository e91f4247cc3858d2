import assert from "node:assert/strict";

import type { Workload } from "../compare.ts";
import { connect } from "../drive/mcp.ts";
import { stopAll } from "../drive/process.ts";
import { post, serve, workspace } from "../drive/toolwright.ts";
import { median, medianMs } from "../measure.ts";
import { CALL, check, SDK_SERVER, SOURCE } from "./discount.ts";

const CHANGES = 9;

export const ship: Workload<"time"> = {
  peer: "MCP SDK",
  measures: { time: { what: "Changed source to first call", unit: "ms" } },

  /** An author compiles the tool, promotes it, which runs its example, and calls it. */
  async ours(folder, binary) {
    const server = await serve(workspace(folder, binary, {}));
    const { token } = await post<{ token: string }>(server, "token_create", { role: "author" });
    const author = { ...server, token };
    const time = await medianMs(CHANGES, async (change) => {
      const draft = { scriptId: "discount", sourceFiles: { "index.ts": `${SOURCE}// ${change}\n` } };
      const { revision } = await post<{ revision?: string }>(author, "script_compile", draft);
      assert(revision, "the tool did not compile");
      const { status } = await post<{ status: string }>(author, "script_promote", { scriptId: "discount", revision });
      assert.equal(status, "live");
      const called = await post<{ output: unknown; revision: string }>(author, "tool_call", CALL);
      assert.equal(called.revision, revision);
      check(called.output);
    });
    return { time };
  },

  /** The server is started again, and called. Stopping the old one is not timed. */
  async theirs() {
    const times: number[] = [];
    for (let change = 0; change < CHANGES; change++) {
      const started = performance.now();
      const client = await connect(SDK_SERVER);
      check(await client.call(CALL));
      times.push(performance.now() - started);
      await stopAll();
    }
    return { time: median(times) };
  },
};
