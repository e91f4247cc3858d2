import { mkdirSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";

import { stopAll } from "./drive/process.ts";

/** Not the system's temporary folder, which is often in memory, where a flush costs nothing. */
export const SCRATCH = join(import.meta.dirname, "../../../target/peers");
const TMPFS_MAGIC = 0x01021994;

/** Gives the work an empty folder. Neither the folder nor any process that the work starts outlives it. */
export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(SCRATCH, { recursive: true });
  if (statfsSync(SCRATCH).type === TMPFS_MAGIC) throw new Error(`${SCRATCH} is in memory, and must be on a disk`);
  const folder = mkdtempSync(join(SCRATCH, "round-"));
  try {
    return await work(folder);
  } finally {
    await stopAll();
    rmSync(folder, { recursive: true, maxRetries: 3 });
  }
}
