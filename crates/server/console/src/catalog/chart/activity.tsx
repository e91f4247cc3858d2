import { call } from "../../api/client.ts";
import { hasRole } from "../../api/session.ts";
import { useQuery } from "../../api/use-query.ts";
import { href, hrefWith, numberParameter } from "../../shell/router.ts";
import { duration, number, percent } from "../../text/format.ts";
import { Empty } from "../../ui/empty.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { Section, Tabs } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import type { EntryProps } from "../entry.ts";
import { Chart } from "./chart.tsx";
import { marks, seriesClass, type Total, totals } from "./series.ts";

const PERIODS = { "1 hour": 1, "24 hours": 24, "7 days": 168, "30 days": 720 };

const COLUMNS: Column<Total>[] = [
  {
    name: "Revision",
    look: "fill",
    cell: ({ revision }) => <span class={`swatch ${seriesClass(revision)}`}>r{revision}</span>,
  },
  { name: "Calls", look: "end", cell: ({ calls }) => number(calls) },
  {
    name: "Failures",
    look: "end",
    cell: ({ failures, calls }) =>
      failures === 0 ? "0" : <span class="swatch failures">{`${number(failures)} (${percent(failures, calls)})`}</span>,
  },
  { name: "Mean", look: "end", cell: ({ meanMs }) => duration(meanMs) },
  { name: "Slowest", look: "end extra", cell: ({ slowestMs }) => duration(slowestMs) },
];

export function Activity({ entry: { name }, status }: EntryProps) {
  const hours = numberParameter("hours") ?? 24;
  const query = useQuery(
    [name, hours],
    () =>
      Promise.all([
        call("call_stats", { name, hours }),
        hasRole("operator") ? call("audit_list", { name, limit: 1000 }) : undefined,
      ]),
    { everyMs: 10_000 },
  );
  const links = Object.entries(PERIODS).map(([label, span]) => ({
    label,
    href: hrefWith({ hours: span }),
    isCurrent: span === hours,
  }));
  return (
    <Section title="Calls by revision" aside={<Tabs label="Period" look="segments" links={links} />}>
      <Loaded query={query}>
        {([stats, audit]) =>
          stats.buckets.length === 0 ? (
            <Empty icon="runs" title="No calls in this period">
              Calls, failures and latency are charted here. <a href={href(["catalog", name, "try"])}>Try it</a>.
            </Empty>
          ) : (
            <div class="card activity">
              <Chart stats={stats} marks={marks(audit?.entries ?? status.history, Date.parse(stats.from))} />
              <Table label="Totals" rows={totals(stats.buckets)} columns={COLUMNS} keyOf={({ revision }) => revision} />
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}
