import { useOperation } from "../api/use-query.ts";
import { numberParameter } from "../shell/router.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Changes } from "./changes.tsx";
import type { EntryProps } from "./entry.ts";
import { RevisionPicker } from "./revision-picker.tsx";

export function ChangesTab({ entry, status }: EntryProps) {
  const [from, to] = [numberParameter("from"), numberParameter("revision") ?? status.latestRevision];
  const diff = useOperation("revision_diff", { name: entry.name, from, to });
  return (
    <>
      <div class="toolbar">
        <RevisionPicker status={status} label="From" parameter="from" value={from ?? diff.value?.from ?? null} />
        <RevisionPicker status={status} label="To" value={to} />
      </div>
      <div class="stack loose">
        <Loaded query={diff}>{(loaded) => <Changes diff={loaded} />}</Loaded>
      </div>
    </>
  );
}
