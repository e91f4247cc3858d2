// A run's graph beside its timeline, both kept up to date while it goes on.
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { followRun } from "../api/events.ts";
import { hasEnded, type Run } from "../api/runs.ts";
import { useOperation } from "../api/use-query.ts";
import { numberParameter } from "../shell/router.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { GraphPanel } from "./graph/graph-panel.tsx";
import { type Turns, TurnsInProgress, withEvents } from "./turns.tsx";
import { STEPS_IN_A_PAGE, Timeline, TimelinePager } from "./timeline.tsx";

export function Progress({ run, onChange }: { run: Run; onChange(): void }) {
  const [runId, isActive, before] = [run.runId, !hasEnded(run), numberParameter("before")];
  const graph = useOperation("run_graph", { runId });
  const trace = useOperation("trace", { id: runId, before, limit: STEPS_IN_A_PAGE });
  const turns = useSignal<Turns>(new Map());

  // The graph and the trace each cost the server a reading of the whole journal, so they are not polled. The run is,
  // which covers for a stream that is not getting through.
  const version = `${run.updatedAt} ${run.status}`;
  const loadedVersion = useRef(version);
  useEffect(() => {
    if (loadedVersion.current === version) return;
    loadedVersion.current = version;
    for (const { refresh } of [graph, trace]) refresh();
  }, [version]);

  // The stream reads the journal too, so it waits until there is something to look at.
  const isShown = useRef(false);
  isShown.current ||= graph.value !== undefined && trace.value !== undefined;
  const isFollowed = isActive && isShown.current;
  useEffect(() => {
    if (!isFollowed) return undefined;
    return followRun(runId, {
      onOpen: () => (turns.value = new Map()),
      onEvents(events) {
        turns.value = withEvents(turns.value, events);
        if (events.every(({ type }) => type.endsWith("_delta"))) return;
        for (const refresh of [onChange, graph.refresh, trace.refresh]) refresh();
      },
    });
  }, [runId, isFollowed]);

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
