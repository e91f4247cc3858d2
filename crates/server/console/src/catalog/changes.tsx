import type { RevisionDiff } from "../api/catalog.ts";
import { Line } from "../ui/code.tsx";
import { Section } from "../ui/page.tsx";
import { Patches } from "../ui/patch.tsx";

/** What it may reach comes first, since that is what a person is most often asked about. */
export function Changes({ diff }: { diff: RevisionDiff }) {
  const grants = diff.grants.split("\n").filter(Boolean);
  const codeFirst = diff.source.toSorted((one, other) => +(one.name === "cases.yaml") - +(other.name === "cases.yaml"));
  return (
    <>
      <Section title="Grants" note={grants.length === 0 && "No change"}>
        {grants.length > 0 && (
          <ul class="file">
            {grants.map((line, index) => (
              <li key={index} class={`source-line ${line.startsWith("-") ? "removed" : "added"}`}>
                <span class="grant-change">{line.startsWith("-") ? "Loses" : "Gains"}</span>
                <Line pieces={[{ text: line.replace(/^[+-]/, "") }]} />
              </li>
            ))}
          </ul>
        )}
      </Section>
      <Section
        title="Source"
        note={diff.source.length === 0 ? "No change" : diff.from !== null && `r${diff.from} to r${diff.to}`}
      >
        <Patches patches={codeFirst} />
      </Section>
      <Section title="Schemas" note={diff.schemas.length === 0 && "No change"}>
        <Patches patches={diff.schemas} file=".json" />
      </Section>
    </>
  );
}
