import { useRef, useState } from "preact/hooks";
import { problemOf, UNREACHABLE } from "./client.ts";
import { refreshAll } from "./use-query.ts";
import type { Problem } from "./values.ts";

export interface Action<Value> {
  isBusy: boolean;
  value?: Value;
  problem?: Problem;
  /** Does nothing while the last is under way. Afterwards the page is loaded again, whatever came of it. */
  run(act: () => Promise<Value>): void;
}

export function useAction<Value = void>(): Action<Value> {
  const [state, setState] = useState<Omit<Action<Value>, "run">>({ isBusy: false });
  const isBusy = useRef(false);

  async function run(act: () => Promise<Value>) {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isBusy: true });
    try {
      setState({ isBusy: false, value: await act() });
    } catch (error) {
      const problem = problemOf(error);
      const hint = problem.code === UNREACHABLE ? "It may or may not have got the request." : problem.hint;
      setState({ isBusy: false, problem: { ...problem, hint } });
    }
    isBusy.current = false;
    refreshAll();
  }

  return { ...state, run: (act) => void run(act) };
}
