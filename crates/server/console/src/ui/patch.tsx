import { useMemo } from "preact/hooks";
import { parsePatch } from "../text/patch.ts";
import { Line, SOURCE_CHARACTERS, useClipped } from "./code.tsx";

const SIGNS = { added: "+", removed: "−", same: "" };

/** `file` picks the language, where `name` does not. */
export function PatchView({ name, diff, file = name }: { name: string; diff: string; file?: string }) {
  const [shown, rest] = useClipped(diff, SOURCE_CHARACTERS);
  const hunks = useMemo(() => parsePatch(shown, file), [shown, file]);
  const [added, removed] = useMemo(() => [/(?:^|\n)\+/g, /(?:^|\n)-/g].map((sign) => diff.match(sign)?.length), [diff]);
  return (
    <figure class="file">
      <figcaption>
        {name}
        <span class="row">
          {added && <span class="toned good">+{added}</span>}
          {removed && <span class="toned bad">−{removed}</span>}
        </span>
      </figcaption>
      {hunks.map((lines, hunk) => (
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
      ))}
      {rest}
    </figure>
  );
}
