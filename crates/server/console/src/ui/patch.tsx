import { useMemo, useState } from "preact/hooks";
import type { Patch } from "../api/catalog.ts";
import { parsePatch } from "../text/patch.ts";
import { Line, SOURCE_CHARACTERS, useClipped } from "./code.tsx";

const SIGNS = { added: "+", removed: "−", same: "" };

/** Each in full, until the page holds as much as it can show quickly. The rest are folded. `file` picks the language. */
export function Patches({ patches, file }: { patches: Patch[]; file?: string }) {
  let room = SOURCE_CHARACTERS;
  return patches.map(({ name, diff }) => {
    const fits = room > 0;
    room -= diff.length;
    return <PatchView key={name} name={name} diff={diff} file={file ?? name} fits={fits} />;
  });
}

function PatchView({ name, diff, file, fits }: Patch & { file: string; fits: boolean }) {
  const [isOpen, setOpen] = useState(fits);
  const [added, removed] = useMemo(() => [/\n\+/g, /\n-/g].map((sign) => diff.match(sign)?.length), [diff]);
  return (
    <figure class="file">
      <figcaption>
        {name}
        <span class="row">
          {added && <span class="toned good">+{added}</span>}
          {removed && <span class="toned bad">−{removed}</span>}
        </span>
      </figcaption>
      {isOpen ? (
        <Hunks diff={diff} file={file} />
      ) : (
        <button type="button" class="button more" onClick={() => setOpen(true)}>
          Show these changes too
        </button>
      )}
    </figure>
  );
}

function Hunks({ diff, file }: { diff: string; file: string }) {
  const [shown, rest] = useClipped(diff, SOURCE_CHARACTERS);
  // The same elements each time, so that a poll does not have thousands of lines compared again.
  const hunks = useMemo(
    () =>
      parsePatch(shown, file).map((lines, hunk) => (
        <div key={hunk} class="hunk">
          {lines.map(({ change, before, after, pieces }, index) => (
            <div key={index} class={`source-line ${change}`}>
              <span class="line-number before">{before}</span>
              <span class="line-number">{after}</span>
              <span class="sign">{SIGNS[change]}</span>
              <Line pieces={pieces} />
            </div>
          ))}
        </div>
      )),
    [shown, file],
  );
  return (
    <>
      {hunks}
      {rest}
    </>
  );
}
