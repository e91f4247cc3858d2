import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export type Command = [program: string, ...args: string[]];

export interface Started {
  child: ChildProcessWithoutNullStreams;
  /** Rejects, with what the process wrote to standard error, unless it ends with success. */
  ended: Promise<void>;
}

const ENVIRONMENT = { ...process.env, MASTRA_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1" };
const HUNG_AFTER_MS = 300_000;
const running = new Set<Started>();

export function start(command: Command): Started {
  const [program, ...args] = command;
  const child = spawn(program, args, { env: ENVIRONMENT });
  const watchdog = setTimeout(() => child.kill("SIGKILL"), HUNG_AFTER_MS).unref();
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr = (stderr + chunk).slice(-4000)));
  // A write fails only once the process has gone, and `ended` says why it went.
  child.stdin.on("error", () => {});
  const ended = once(child, "close").then(([code, signal]) => {
    if (code !== 0) throw new Error(`\`${command.join(" ")}\` ended with ${code ?? signal}\n${stderr}`);
  });
  const started = { child, ended };
  const forget = () => {
    clearTimeout(watchdog);
    running.delete(started);
  };
  running.add(started);
  ended.then(forget, forget);
  return started;
}

/** Runs a command to its end. Gives the JSON on its first line, and the time from its start to that line. */
export async function firstLine<T>(command: Command): Promise<{ value: T; ms: number }> {
  const began = performance.now();
  const { child, ended } = start(command);
  child.stdin.end();
  let first: { value: T; ms: number } | undefined;
  createInterface(child.stdout).once("line", (line) => {
    first = { ms: performance.now() - began, value: JSON.parse(line) };
  });
  await ended;
  if (!first) throw new Error(`\`${command.join(" ")}\` printed nothing`);
  return first;
}

export async function stopAll(): Promise<void> {
  for (const { child } of running) child.kill();
  await Promise.allSettled([...running].map(({ ended }) => ended));
}
