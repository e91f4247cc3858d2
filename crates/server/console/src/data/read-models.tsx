import type { ReadModel, Row } from "../api/data.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { isObject, type Json } from "../api/values.ts";
import { href, route } from "../shell/router.ts";
import { excerpt, number } from "../text/format.ts";
import { jsonOrText } from "../text/json.ts";
import { Value } from "../ui/code.tsx";
import { Empty } from "../ui/empty.tsx";
import { Filter, filterHref } from "../ui/filter.tsx";
import { EntryLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Picker } from "../ui/picker.tsx";
import { type Column, CursorPager, PAGE_SIZE, Table } from "../ui/table.tsx";

const MOST_COLUMNS = 8;

export function ReadModels({ id }: { id: string | undefined }) {
  const query = useOperation("readmodel_list", {});
  return (
    <Loaded query={query}>
      {({ readModels }) => {
        const model = id ? readModels.find((known) => known.id === id) : readModels[0];
        if (model) return <Rows key={model.id} model={model} all={readModels} />;
        return (
          <Empty
            icon="data"
            title={id ? "There is no such read model" : "No read models yet"}
            command="toolwright guide behaviours"
          >
            A behaviour is a script with state, and its read model has a row for each instance. To learn how to write
            one:
          </Empty>
        );
      }}
    </Loaded>
  );
}

function Rows({ model, all }: { model: ReadModel; all: ReadModel[] }) {
  const { key, field, equals, order: orderBy, cursor } = route.value.query;
  const properties = isObject(model.schema.properties) ? model.schema.properties : {};
  const fields = Object.keys(properties);
  const where = field && equals ? { [field]: typed(equals, properties[field]) } : undefined;
  const page = useOperation("readmodel_query", { id: model.id, key, where, orderBy, cursor, limit: PAGE_SIZE }, LIVE);
  const orders = fields.flatMap((name): [string, string][] => [
    [name, `${name}, rising`],
    [`-${name}`, `${name}, falling`],
  ]);
  return (
    <>
      <div class="toolbar">
        <Picker
          label="Read model"
          value={model.id}
          options={all.map(({ id }) => [id, id])}
          hrefOf={(id) => href(["data", "read-models", id])}
        />
        <span class="muted">
          {model.description} Kept by <EntryLink name={model.scriptId} />.
        </span>
      </div>
      <div class="toolbar">
        <Filter parameter="key" label="An exact key" />
        <Picker
          label="Where"
          value={field ?? ""}
          options={[["", "anything"], ...fields.map((name): [string, string] => [name, name])]}
          hrefOf={(name) => filterHref({ field: name, equals: undefined })}
        />
        {field && <Filter parameter="equals" label="Equals" />}
        <Picker
          label="Order"
          value={orderBy ?? ""}
          options={[["", "key"], ...orders]}
          hrefOf={(order) => filterHref({ order })}
        />
      </div>
      <Loaded query={page}>
        {({ rows, nextCursor }) => (
          <>
            {rows.length > 0 ? (
              <Table label="Rows" rows={rows} columns={columnsOf(model, fields)} keyOf={(row) => row.key} isLinked />
            ) : (
              <Empty icon="data" title={key || where ? "No row matches" : "No rows yet"}>
                An instance gets its row with its first event.
              </Empty>
            )}
            {key && <Value label="The whole row" value={rows[0]?.data} />}
            <CursorPager next={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}

function columnsOf(model: ReadModel, fields: string[]): Column<Row>[] {
  const own = fields.slice(0, MOST_COLUMNS).map((name): Column<Row> => {
    return { name, look: "name", cell: ({ data }) => isObject(data) && excerpt(data[name]) };
  });
  return [
    {
      name: "Key",
      look: "name",
      cell: ({ key }) => <a href={href(["data", "read-models", model.id], { key })}>{key}</a>,
    },
    ...(own.length > 0
      ? own
      : [{ name: "Data", look: "fill", cell: ({ data }) => excerpt(data) } satisfies Column<Row>]),
    { name: "Events", look: "end extra", cell: ({ stateVersion }) => number(stateVersion) },
  ];
}

/** "42" is text for a field of text, and a number for any other. */
function typed(text: string, schema: Json | undefined): Json {
  return isObject(schema) && schema.type === "string" ? text : jsonOrText(text);
}
