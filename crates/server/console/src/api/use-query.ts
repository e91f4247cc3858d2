import { effect, signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, isConnected, problemOf, UNREACHABLE } from "./client.ts";
import type { Input, OperationName } from "./operations.ts";
import type { Problem } from "./values.ts";

export interface Query<Value> {
  value?: Value;
  problem?: Problem;
  /** Loads it again soon. However often this is called, one request is under way at a time. */
  refresh(): void;
}

interface Options {
  /** How often to load it again while the tab is in view. */
  everyMs?: number;
}

export const LIVE: Options = { everyMs: 4000 };
const RETRY_MS = 2000;
const LEAST_GAP_MS = 200;

const generation = signal(0);

/** Has everything on the page loaded again. */
export function refreshAll(): void {
  generation.value = generation.peek() + 1;
}

export function useOperation<Name extends OperationName>(name: Name, input: Input<Name>, options?: Options) {
  return useQuery([name, input], () => call(name, input), options);
}

/** What `load` gives. It is forgotten when `inputs` change, so nothing is ever shown under another's name. */
export function useQuery<Value>(inputs: unknown[], load: () => Promise<Value>, options: Options = {}): Query<Value> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key: string; value?: Value; problem?: Problem }>({ key });
  const refresh = useRef(() => {});

  useEffect(() => {
    let [isLoading, isStale, isOver] = [false, false, false];
    let timer: number | undefined;
    const poll = () => document.hidden || void run();

    async function run() {
      isStale = isLoading;
      if (isLoading || isOver) return;
      isLoading = true;
      clearTimeout(timer);
      const began = performance.now();
      let nextMs = options.everyMs;
      try {
        const value = await load();
        if (!isOver) setState({ key, value });
      } catch (error) {
        const problem = problemOf(error);
        if (problem.code === UNREACHABLE || problem.code === "UNAVAILABLE") nextMs = RETRY_MS;
        if (!isOver) setState((old) => ({ key, value: old.key === key ? old.value : undefined, problem }));
      }
      // What is slow to load is asked for less often, so that a page cannot keep the server busy.
      await new Promise((resolve) => setTimeout(resolve, Math.min(performance.now() - began + LEAST_GAP_MS, RETRY_MS)));
      isLoading = false;
      if (isStale) void run();
      else if (nextMs !== undefined && !isOver) timer = setTimeout(poll, nextMs);
    }

    refresh.current = () => void run();
    const unsubscribe = generation.subscribe(refresh.current);
    return () => {
      isOver = true;
      clearTimeout(timer);
      unsubscribe();
    };
  }, [key, options.everyMs]);

  return { ...(state.key === key ? state : {}), refresh: () => refresh.current() };
}

document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
addEventListener("online", refreshAll);
addEventListener("offline", refreshAll);
effect(() => void (isConnected.value && refreshAll()));
