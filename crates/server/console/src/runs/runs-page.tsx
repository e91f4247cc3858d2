import { hasEnded, type Run, RUN_STATUSES } from "../api/runs.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { route } from "../shell/router.ts";
import { duration, excerpt, shortId, words } from "../text/format.ts";
import { State } from "../ui/badge.tsx";
import { Empty } from "../ui/empty.tsx";
import { Filter, FilterTabs } from "../ui/filter.tsx";
import { TraceLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { PageHeader } from "../ui/page.tsx";
import { type Column, CursorPager, PAGE_SIZE, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const COLUMNS: Column<Run>[] = [
  { name: "Status", cell: (run) => <State state={stateOf(run)} /> },
  {
    name: "Workflow",
    look: "name",
    cell: (run) => (
      <>
        <TraceLink id={run.runId}>{run.flowName}</TraceLink>{" "}
        {run.revision > 0 && <span class="muted">r{run.revision}</span>}
      </>
    ),
  },
  { name: "Run", look: "extra", cell: ({ runId }) => <code class="muted">{shortId(runId)}</code> },
  { name: "Outcome", look: "fill extra", cell: (run) => <span class="muted">{excerpt(outcomeOf(run))}</span> },
  { name: "Took", look: "end extra", cell: timeTaken },
  { name: "Started", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function RunsPage() {
  const { workflow: flowName, cursor } = route.value.query;
  const status = RUN_STATUSES.find((known) => known === route.value.query.status);
  const page = useOperation("list_runs", { flowName, status, cursor, limit: PAGE_SIZE }, LIVE);
  return (
    <>
      <PageHeader title="Runs">Every run of a workflow, newest first.</PageHeader>
      <div class="toolbar">
        <Filter parameter="workflow" label="A workflow's exact name" />
        <FilterTabs
          parameter="status"
          choices={Object.fromEntries(RUN_STATUSES.map((known) => [words(known), known]))}
        />
      </div>
      <Loaded query={page}>
        {({ runs, nextCursor }) => (
          <>
            {runs.length > 0 ? (
              <Table label="Runs" rows={runs} columns={COLUMNS} keyOf={({ runId }) => runId} isLinked />
            ) : flowName || status || cursor ? (
              <Empty icon="search" title="No run matches">
                The calls of a script are under its entry in the catalog.
              </Empty>
            ) : (
              <Empty icon="runs" title="No runs yet" command="toolwright run NAME --input TEXT">
                A run begins when someone asks for a workflow, or when one of its triggers fires. To start one:
              </Empty>
            )}
            <CursorPager next={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function stateOf(run: Run): string {
  if (run.lastError?.code === "RUN_STOPPED") return "cancelled";
  return run.halted ? "halted" : run.status;
}

export function timeTaken(run: Run): string | undefined {
  return hasEnded(run) ? duration(Date.parse(run.updatedAt) - Date.parse(run.createdAt)) : undefined;
}

function outcomeOf(run: Run): string | undefined {
  return hasEnded(run) ? (run.lastError?.message ?? run.output) : run.cursor && `At the step ${run.cursor.stepName}`;
}
