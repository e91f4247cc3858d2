import { useQuery } from "../api/use-query.ts";
import { route } from "../shell/router.ts";
import { excerpt } from "../text/format.ts";
import { State } from "../ui/badge.tsx";
import { Empty } from "../ui/empty.tsx";
import { Filter, FilterTabs } from "../ui/filter.tsx";
import { Icon } from "../ui/icon.tsx";
import { EntryLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { PageHeader } from "../ui/page.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { type Listed, listEntries, matching } from "./entries.ts";

const COLUMNS: Column<Listed>[] = [
  {
    name: "Entry",
    look: "name",
    cell: ({ kind, name }) => (
      <span class="named" title={kind}>
        <Icon name={kind} />
        <EntryLink name={name} />
      </span>
    ),
  },
  { name: "Tool", look: "extra", cell: ({ tool }) => tool && <code>{tool}</code> },
  { name: "Description", look: "fill extra", cell: (entry) => <span class="muted">{excerpt(entry.description)}</span> },
  { name: "Standing", look: "end", cell: (entry) => <Standing entry={entry} /> },
];

export function CatalogPage() {
  const entries = useQuery([], listEntries, { everyMs: 15_000 });
  return (
    <>
      <PageHeader title="Catalog">The scripts and workflows that agents and people have written.</PageHeader>
      <div class="toolbar">
        <Filter parameter="search" label="Search the catalog" />
        <FilterTabs parameter="kind" choices={{ Scripts: "script", Workflows: "workflow" }} />
      </div>
      <Loaded query={entries}>{(all) => <Entries all={all} />}</Loaded>
    </>
  );
}

function Entries({ all }: { all: Listed[] }) {
  const { search = "", kind } = route.value.query;
  const rows = matching(all, search).filter((entry) => !kind || entry.kind === kind);
  if (all.length === 0) {
    return (
      <Empty icon="catalog" title="The catalog is empty" command="toolwright init && toolwright push --promote">
        Ask your coding agent for a tool, or start from a tested example:
      </Empty>
    );
  }
  if (rows.length === 0) {
    return (
      <Empty icon="search" title="No entry matches">
        The search looks at ids, tool names and descriptions.
      </Empty>
    );
  }
  return <PagedTable label="Entries" rows={rows} columns={COLUMNS} keyOf={({ name }) => name} isLinked />;
}

function Standing({ entry }: { entry: Listed }) {
  const { liveRevision, latestRevision, canaryRevision, shadowRevision } = entry;
  return (
    <span class="row end">
      {entry.halted && <State state="halted" />}
      {shadowRevision && <State state="shadow" detail={`r${shadowRevision}`} />}
      {canaryRevision && <State state="canary" detail={`r${canaryRevision}`} />}
      {liveRevision ? (
        <State state="live" detail={`r${liveRevision}`} />
      ) : (
        <State state={latestRevision ? "not_live" : "does_not_compile"} />
      )}
    </span>
  );
}
