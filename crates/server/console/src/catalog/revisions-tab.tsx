import type { Revision } from "../api/catalog.ts";
import { AuditTable } from "../operations/audit.tsx";
import { href } from "../shell/router.ts";
import { hasRole } from "../api/session.ts";
import { number } from "../text/format.ts";
import { State } from "../ui/badge.tsx";
import { Section } from "../ui/page.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { type EntryProps, newestFirst } from "./entry.ts";
import { PromoteButton } from "./promote.tsx";
import { RollBackButton } from "./roll-back.tsx";

export function RevisionsTab({ entry, status }: EntryProps) {
  const columns: Column<Revision>[] = [
    {
      name: "Revision",
      cell: ({ revision }) => <a href={href(["catalog", entry.name, "changes"], { revision })}>r{revision}</a>,
    },
    { name: "State", cell: ({ state }) => <State state={state} /> },
    { name: "Written by", look: "fill", cell: ({ createdBy }) => createdBy },
    { name: "When", look: "extra", cell: ({ createdAt }) => <Time at={createdAt} /> },
    { name: "Calls", look: "end extra", cell: ({ calls }) => number(calls) },
    { name: "Failures", look: "end extra", cell: ({ failures }) => number(failures) },
    {
      name: "",
      look: "end",
      cell: ({ revision, state }) =>
        state === "retired" && status.liveRevision ? (
          <RollBackButton entry={entry} status={status} target={revision} />
        ) : (
          state !== "live" && (
            <PromoteButton entry={entry} status={status} revision={revision} label="Promote" look="small" />
          )
        ),
    },
  ];
  const log = hasRole("operator") && <a href={href(["operations", "audit"], { entry: entry.name })}>The whole log</a>;
  return (
    <div class="stack loose">
      <div class="stack">
        <PagedTable label="Revisions" rows={newestFirst(status)} columns={columns} keyOf={({ revision }) => revision} />
      </div>
      <Section title="History" aside={log}>
        <AuditTable rows={status.history} />
      </Section>
    </div>
  );
}
