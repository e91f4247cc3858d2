// A run's graph beside its timeline, both kept up to date while it goes on.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { followRun } from "../api/events.ts";
import { hasEnded, type Run } from "../api/runs.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { numberParameter } from "../shell/router.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { GraphPanel } from "./graph/graph-panel.tsx";
import { type Turns, TurnsInProgress, withEvents } from "./turns.tsx";
import { STEPS_IN_A_PAGE, Timeline, TimelinePager } from "./timeline.tsx";

export function Progress({ run, onChange }: { run: Run; onChange(): void }) {
  const [runId, isActive, before] = [run.runId, !hasEnded(run), numberParameter("before")];
  const graph = useOperation("run_graph", { runId }, isActive ? LIVE : {});
  const trace = useOperation("trace", { id: runId, before, limit: STEPS_IN_A_PAGE }, isActive ? LIVE : {});
  const turns = useSignal<Turns>(new Map());

  useEffect(() => {
    if (!isActive) return undefined;
    return followRun(runId, {
      onOpen: () => (turns.value = new Map()),
      onEvents(events) {
        turns.value = withEvents(turns.value, events);
        if (events.every(({ type }) => type.endsWith("_delta"))) return;
        for (const refresh of [onChange, graph.refresh, trace.refresh]) refresh();
      },
    });
  }, [runId, isActive]);

  return (
    <div class="progress">
      {graph.value?.nodes.length !== 0 && (
        <Section title="Path">
          <Loaded query={graph}>{(loaded) => <GraphPanel graph={loaded} run={run} />}</Loaded>
        </Section>
      )}
      <Section title="Timeline">
        <Loaded query={trace}>
          {(loaded) => (
            <>
              <TimelinePager trace={loaded} before={before} />
              <Timeline trace={loaded} activeStatus={isActive ? run.status : undefined} />
              {isActive && <TurnsInProgress turns={turns} />}
            </>
          )}
        </Loaded>
      </Section>
    </div>
  );
}
