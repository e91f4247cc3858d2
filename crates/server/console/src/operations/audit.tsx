import type { AuditEntry } from "../api/oversight.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { route } from "../shell/router.ts";
import { words } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Empty } from "../ui/empty.tsx";
import { Filter } from "../ui/filter.tsx";
import { EntryLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import type { Tone } from "../ui/notice.tsx";
import { type Column, CursorPager, PAGE_SIZE, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const TONES: Record<string, Tone> = {
  promote: "good",
  approve: "good",
  canary: "warn",
  propose: "warn",
  shadow: "info",
  rollback: "bad",
  reject: "bad",
  halt: "bad",
};

const COLUMNS: Column<AuditEntry>[] = [
  { name: "When", cell: ({ at }) => <Time at={at} isExact /> },
  { name: "Action", cell: ({ action }) => <Badge tone={TONES[action]}>{words(action)}</Badge> },
  {
    name: "What",
    look: "name",
    cell: ({ entry, action, revision }) => (
      <>
        {entry && <EntryLink name={entry} />} {revision && `${action === "rollback" ? "to " : ""}r${revision}`}
      </>
    ),
  },
  { name: "Who", look: "name", cell: ({ actor }) => actor },
  { name: "Why", look: "text", cell: ({ reason }) => reason },
];

export function AuditTable({ rows }: { rows: AuditEntry[] }) {
  return <Table label="Audit log" rows={rows} columns={COLUMNS} keyOf={({ id }) => id} />;
}

export function AuditLog() {
  const { entry: name, cursor } = route.value.query;
  const page = useOperation("audit_list", { name, cursor, limit: PAGE_SIZE }, LIVE);
  return (
    <>
      <div class="toolbar">
        <Filter parameter="entry" label="An entry's exact name" />
      </div>
      <Loaded query={page}>
        {({ entries, nextCursor }) => (
          <>
            {entries.length > 0 ? (
              <AuditTable rows={entries} />
            ) : (
              <Empty icon="clock" title="Nothing has changed yet" command="toolwright push --promote">
                Every compile, release, decision and halt is kept here, with who did it and why.
              </Empty>
            )}
            <CursorPager next={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}
