import type { ComponentChildren } from "preact";
import { hrefWith, numberParameter, route } from "../shell/router.ts";
import { number } from "../text/format.ts";
import { Icon } from "./icon.tsx";

export const PAGE_SIZE = 50;

export interface Column<Row> {
  name: string;
  cell(row: Row): ComponentChildren;
  /** A long `name` is clipped. `fill` takes the room that is left and clips, and `text` wraps in it. A phone leaves out an `extra`. */
  look?: "name" | "fill" | "text" | "end" | "extra" | "fill extra" | "end extra";
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  keyOf(row: Row): string | number;
  /** A click anywhere in a row follows its first link. */
  isLinked?: boolean;
}

export function Table<Row>({ label, rows, columns, keyOf, isLinked }: TableProps<Row>) {
  return (
    <div class="table">
      <table aria-label={label} class={isLinked ? "linked" : undefined} onClick={isLinked ? followRow : undefined}>
        <thead>
          <tr>
            {columns.map(({ name, look }, index) => (
              <th key={index} scope="col" class={look}>
                {name || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ cell, look }, index) => (
                <td key={index} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function followRow({ target }: MouseEvent): void {
  if (!(target instanceof Element) || target.closest("a, button, dialog") || String(getSelection())) return;
  target.closest("tbody tr")?.querySelector("a")?.click();
}

interface PagerProps {
  summary?: string;
  back: [label: string, href: string | undefined | false];
  on: [label: string, href: string | undefined | false];
}

export function Pager({ summary, back, on }: PagerProps) {
  if (!back[1] && !on[1]) return null;
  return (
    <div class="pager">
      <span class="muted">{summary}</span>
      {back[1] && (
        <a class="button" href={back[1]}>
          <Icon name="left" />
          {back[0]}
        </a>
      )}
      {on[1] && (
        <a class="button" href={on[1]}>
          {on[0]}
          <Icon name="right" />
        </a>
      )}
    </div>
  );
}

/** For a list that the server pages. A cursor leads only onwards, so the way back is the browser's. */
export function CursorPager({ next }: { next: string | undefined }) {
  const first = route.value.query.cursor && hrefWith({ cursor: undefined });
  return <Pager back={["First page", first]} on={["Next page", next && hrefWith({ cursor: next })]} />;
}

/** For a list that came whole. */
export function PagedTable<Row>(props: TableProps<Row>) {
  const total = props.rows.length;
  const page = Math.min(numberParameter("page") ?? 1, Math.ceil(total / PAGE_SIZE));
  const [start, end] = [(page - 1) * PAGE_SIZE, Math.min(page * PAGE_SIZE, total)];
  return (
    <>
      <Table {...props} rows={props.rows.slice(start, end)} />
      <Pager
        summary={`${number(start + 1)} to ${number(end)} of ${number(total)}`}
        back={["Previous page", page > 1 && hrefWith({ page: page - 1 })]}
        on={["Next page", end < total && hrefWith({ page: page + 1 })]}
      />
    </>
  );
}
