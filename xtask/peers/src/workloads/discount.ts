// The tool that `toolcall` and `ship` call, as each side has it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import type { Command } from "../drive/process.ts";

export const SOURCE = readFileSync(join(import.meta.dirname, "../../fixtures/discount.ts"), "utf8");
export const SDK_SERVER: Command = [process.execPath, join(import.meta.dirname, "../peers/mcp-server.js")];
export const CALL = { name: "calculate_discount", input: { order_total: 200, customer_tier: "gold" } };

export function check(output: unknown): void {
  const { discount, final_total } = output as Record<string, unknown>;
  assert.equal(discount, 30);
  assert.equal(final_total, 170);
}
