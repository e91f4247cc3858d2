import type { EntryStatus } from "../api/catalog.ts";
import { hrefWith } from "../shell/router.ts";
import { words } from "../text/format.ts";
import { Picker } from "../ui/picker.tsx";
import { chosenRevision, newestFirst } from "./entry.ts";

interface PickerProps {
  status: EntryStatus;
  label?: string;
  parameter?: string;
  /** `null` is none. */
  value?: number | null;
}

export function RevisionPicker(props: PickerProps) {
  const { status, label = "Revision", parameter = "revision", value = chosenRevision(status) } = props;
  const options = newestFirst(status).map(({ revision, state }): [string, string] => [
    String(revision),
    `r${revision} · ${words(state)}`,
  ]);
  if (value === null) options.unshift(["", "Nothing"]);
  return (
    <Picker
      label={label}
      value={String(value ?? "")}
      options={options}
      hrefOf={(chosen) => hrefWith({ [parameter]: chosen, line: undefined })}
    />
  );
}
