// Times a release build of Toolwright beside its peers. Every answer that is timed is checked.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

import { chart } from "./chart.ts";
import { compare, figure, type Result, type Workload } from "./compare.ts";
import { first } from "./workloads/first.ts";
import { ship } from "./workloads/ship.ts";
import { chain, many } from "./workloads/steps.ts";
import { toolcall } from "./workloads/toolcall.ts";

const WORKLOADS: Record<string, Workload<string>> = { first, chain, many, toolcall, ship };
const KNOWN = Object.keys(WORKLOADS);

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "3" }, chart: { type: "string" } },
});
const [binary, ...names] = positionals;
if (!binary || !names.every((name) => KNOWN.includes(name)) || !/^[1-9]\d*$/.test(options.rounds)) {
  console.error(`usage: node src/main.ts BINARY [${KNOWN.join(" ")}] [--rounds N] [--chart FILE]`);
  process.exit(2);
}

const results: Result[] = [];
for (const [name, workload] of Object.entries(WORKLOADS)) {
  if (names.length > 0 && !names.includes(name)) continue;
  console.log(name);
  for (const result of await compare(workload, resolve(binary), Number(options.rounds))) {
    console.log(row(result));
    results.push(result);
  }
}
console.log("A ratio above 1 is in Toolwright's favour.");
if (options.chart) writeFileSync(options.chart, chart(results));

function row({ what, peer, unit, ours, theirs, ratio }: Result): string {
  const amount = (value: number) => `${figure(value).padStart(6)} ${unit.padEnd(7)}`;
  return `  ${what.padEnd(44)} Toolwright ${amount(ours)}  ${peer.padEnd(7)} ${amount(theirs)}  ${figure(ratio)}x`;
}
