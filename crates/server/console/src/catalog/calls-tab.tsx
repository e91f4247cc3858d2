import type { Call } from "../api/runs.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { href, route } from "../shell/router.ts";
import { duration, excerpt } from "../text/format.ts";
import { State } from "../ui/badge.tsx";
import { Empty } from "../ui/empty.tsx";
import { FilterTabs } from "../ui/filter.tsx";
import { TraceLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { type Column, CursorPager, PAGE_SIZE, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import type { EntryProps } from "./entry.ts";

const COLUMNS: Column<Call>[] = [
  { name: "Call", cell: ({ callId }) => <TraceLink id={callId} /> },
  { name: "Verdict", cell: ({ verdict }) => <State state={verdict} /> },
  { name: "Revision", look: "extra", cell: ({ revision }) => `r${revision}` },
  { name: "Input", look: "fill extra", cell: ({ input }) => <code class="muted">{excerpt(input)}</code> },
  {
    name: "Result",
    look: "fill",
    cell: (call) => <code class="muted">{excerpt(call.error?.message ?? call.output)}</code>,
  },
  { name: "Took", look: "end extra", cell: ({ durationMs }) => duration(durationMs) },
  { name: "When", look: "end extra", cell: ({ at }) => <Time at={at} /> },
];

export function CallsTab({ entry }: EntryProps) {
  const { verdict, cursor } = route.value.query;
  const failed = verdict ? verdict === "failed" : undefined;
  const page = useOperation("call_list", { name: entry.name, failed, cursor, limit: PAGE_SIZE }, LIVE);
  return (
    <>
      <div class="toolbar">
        <FilterTabs parameter="verdict" choices={{ Succeeded: "succeeded", Failed: "failed" }} />
      </div>
      <Loaded query={page}>
        {({ calls, nextCursor }) => (
          <>
            {calls.length > 0 ? (
              <CallsTable label="Calls" calls={calls} />
            ) : (
              <Empty icon="call" title={verdict ? "No call matches" : "No calls yet"}>
                Each call is recorded with its input, output and logs.{" "}
                <a href={href(["catalog", entry.name, "try"])}>Make one</a>.
              </Empty>
            )}
            <CursorPager next={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function CallsTable({ label, calls }: { label: string; calls: Call[] }) {
  return <Table label={label} rows={calls} columns={COLUMNS} keyOf={({ callId }) => callId} isLinked />;
}
