import { median } from "./measure.ts";
import { inScratch } from "./scratch.ts";

/** The same work done by Toolwright and by a peer. Each side gets an empty folder, and gives a figure for each key. */
export interface Workload<Key extends string> {
  peer: string;
  measures: Record<Key, Measure>;
  ours(folder: string, binary: string): Promise<Record<Key, number>>;
  theirs(folder: string): Promise<Record<Key, number>>;
}

interface Measure {
  what: string;
  unit: "ms" | "µs" | "MiB" | "steps/s" | "calls/s";
}

export interface Result extends Measure {
  peer: string;
  ours: number;
  theirs: number;
  /** Above 1 where Toolwright is faster or smaller. */
  ratio: number;
}

/** The sides take turns, so that a busy moment of the machine's slows them alike. */
export async function compare(workload: Workload<string>, binary: string, rounds: number): Promise<Result[]> {
  const figures: Record<"ours" | "theirs", Record<string, number>>[] = [];
  for (let round = 0; round < rounds; round++) {
    const ours = await inScratch((folder) => workload.ours(folder, binary));
    figures.push({ ours, theirs: await inScratch(workload.theirs) });
  }
  return Object.entries(workload.measures).map(([key, measure]) => {
    const ours = median(figures.map((round) => round.ours[key]!));
    const theirs = median(figures.map((round) => round.theirs[key]!));
    const ratio = measure.unit.endsWith("/s") ? ours / theirs : theirs / ours;
    return { ...measure, peer: workload.peer, ours, theirs, ratio };
  });
}

export function figure(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}
