import { useEffect } from "preact/hooks";
import { hrefWith, numberParameter, route } from "../shell/router.ts";
import { SourceFile } from "../ui/code.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Picker } from "../ui/picker.tsx";
import { chosenRevision, type EntryProps, useSource } from "./entry.ts";
import { RevisionPicker } from "./revision-picker.tsx";

export function SourceTab({ entry, status }: EntryProps) {
  const source = useSource(entry, chosenRevision(status));
  const files = new Map(Object.entries(source.value?.sourceFiles ?? {}));
  const wanted = [route.value.query.file, "index.ts", "workflow.yaml", ...files.keys()];
  const file = wanted.find((name) => name && files.has(name)) ?? "";
  const line = numberParameter("line");
  useEffect(() => document.querySelector("[aria-current=location]")?.scrollIntoView({ block: "center" }), [file, line]);
  return (
    <>
      <div class="toolbar">
        <RevisionPicker status={status} />
        {files.size > 1 && (
          <Picker
            label="File"
            value={file}
            options={[...files.keys()].map((name) => [name, name])}
            hrefOf={(name) => hrefWith({ file: name, line: undefined })}
          />
        )}
      </div>
      <Loaded query={source}>
        {() => <SourceFile key={file} file={file} text={files.get(file) ?? ""} line={line} />}
      </Loaded>
    </>
  );
}
