// Artifacts and Records, which are listed and shown alike.
import { call } from "../api/client.ts";
import type { StoredItem } from "../api/data.ts";
import { LIVE, useQuery } from "../api/use-query.ts";
import { href, route } from "../shell/router.ts";
import { Value } from "../ui/code.tsx";
import { Empty } from "../ui/empty.tsx";
import { Filter } from "../ui/filter.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Facts, Section } from "../ui/page.tsx";
import { type Column, CursorPager, PAGE_SIZE, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

type Kind = keyof typeof KINDS;
type Query = { flowName?: string; stageName?: string; cursor?: string; limit: number };

const KINDS = {
  artifacts: {
    noun: "Artifact",
    about: "An Artifact is a result that a staged workflow keeps, and may replace.",
    list: async (query: Query) => (await call("list_artifacts", query)).artifacts,
    get: async (artifactId: string) => (await call("get_artifact", { artifactId })).artifact,
  },
  records: {
    noun: "Record",
    about: "A Record is a fact that a staged workflow appends, and that never changes.",
    list: async (query: Query) => (await call("list_records", query)).records,
    get: async (recordId: string) => (await call("get_record", { recordId })).record,
  },
};

export function Stored({ kind, id }: { kind: Kind; id: string | undefined }) {
  return id ? <Item kind={kind} id={id} /> : <List kind={kind} />;
}

function List({ kind }: { kind: Kind }) {
  const { noun, about, list } = KINDS[kind];
  const { workflow: flowName, stage: stageName, cursor } = route.value.query;
  const query = { flowName, stageName, cursor, limit: PAGE_SIZE };
  const page = useQuery([kind, query], () => list(query), LIVE);
  const columns: Column<StoredItem>[] = [
    { name: noun, look: "fill", cell: ({ id }) => <a href={href(["data", kind, id])}>{id}</a> },
    { name: "Workflow", look: "extra", cell: (item) => item.flowName },
    { name: "Stage", look: "name", cell: (item) => item.stageName },
    { name: "Written", look: "end", cell: (item) => <Time at={item.updatedAt ?? item.createdAt} /> },
  ];
  return (
    <>
      <div class="toolbar">
        <Filter parameter="workflow" label="A workflow's exact name" />
        <Filter parameter="stage" label="A stage's exact name" />
      </div>
      <Loaded query={page}>
        {({ data, nextCursor }) => (
          <>
            {data.length > 0 ? (
              <Table label={`${noun}s`} rows={data} columns={columns} keyOf={({ id }) => id} isLinked />
            ) : (
              <Empty
                icon="data"
                title={flowName || stageName ? `No ${noun} matches` : `No ${noun}s yet`}
                command="toolwright guide storage"
              >
                {about} To learn how:
              </Empty>
            )}
            <CursorPager next={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Item({ kind, id }: { kind: Kind; id: string }) {
  const { noun, get } = KINDS[kind];
  const query = useQuery([kind, id], () => get(id));
  return (
    <Loaded query={query}>
      {(item) =>
        item ? (
          <Section title={item.id}>
            <Facts
              facts={{
                Workflow: item.flowName,
                Stage: item.stageName,
                Revision: item.revision,
                Created: <Time at={item.createdAt} isExact />,
                Updated: item.updatedAt && <Time at={item.updatedAt} isExact />,
              }}
            />
            <Value label="Data" value={item.data} />
          </Section>
        ) : (
          <Empty icon="search" title={`There is no such ${noun}`}>
            It may have been removed.
          </Empty>
        )
      }
    </Loaded>
  );
}
