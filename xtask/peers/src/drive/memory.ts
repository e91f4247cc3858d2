import { readdirSync, readFileSync } from "node:fs";

/** The peak resident memory of a process plus that of each live descendant. Shared pages count in each. Linux only. */
export function peakMib(root: number): number {
  const processes = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).map(Number).flatMap(status);
  const total = (pid: number): number =>
    processes.reduce((sum, one) => sum + (one.pid === pid ? one.peakKib : one.parent === pid ? total(one.pid) : 0), 0);
  return total(root) / 1024;
}

function status(pid: number): { pid: number; parent: number; peakKib: number }[] {
  try {
    const text = readFileSync(`/proc/${pid}/status`, "utf8");
    const field = (name: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
    return [{ pid, parent: field("PPid"), peakKib: field("VmHWM") }];
  } catch {
    return []; // It has just ended.
  }
}
