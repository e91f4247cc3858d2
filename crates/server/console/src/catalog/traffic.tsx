// How a revision's answers differ from the live one's, on real calls.
import type { EntryStatus, Replay, TestReport } from "../api/catalog.ts";
import { callEntry, type Entry } from "../api/client.ts";
import { useAction } from "../api/use-action.ts";
import { number } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Value } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { TraceLink } from "../ui/links.tsx";
import { ProblemNotice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Sentence } from "../ui/sentence.tsx";

const REPLAYED_CALLS = 100;

export function Traffic({
  entry,
  revision,
  shadow,
}: {
  entry: Entry;
  revision: number;
  shadow: EntryStatus["shadow"];
}) {
  const test = useAction<TestReport>();
  const isShadow = shadow?.revision === revision;
  const report = test.value?.replay ?? (isShadow ? shadow : undefined);
  const replay = (
    <button
      type="button"
      class="button small"
      aria-busy={test.isBusy}
      onClick={() => test.run(() => callEntry(entry, "test", { revision, replay: REPLAYED_CALLS }))}
    >
      Replay the last {REPLAYED_CALLS} calls
    </button>
  );
  return (
    <Section title={test.value ? `Replay of r${revision}` : `Shadow of r${revision}`} aside={replay}>
      <ProblemNotice problem={test.problem} />
      {report ? (
        <Report report={report} revision={revision} />
      ) : (
        <p class="muted">It is not a shadow. A replay compares it on recorded calls, and sends nothing.</p>
      )}
    </Section>
  );
}

function Report({ report: { same, different, skipped, diffs }, revision }: { report: Replay; revision: number }) {
  return (
    <div class="card list">
      <div class="row">
        <Badge tone={same > 0 ? "good" : "plain"}>{number(same)} the same</Badge>
        <Badge tone={different > 0 ? "warn" : "plain"}>{number(different)} different</Badge>
        {skipped > 0 && <Badge>{number(skipped)} skipped</Badge>}
      </div>
      {diffs.map(({ callId, message, input, expected, actual }, index) => (
        <Disclosure
          key={callId}
          isOpen={index === 0}
          summary={
            <span>
              <Sentence text={message} />
            </span>
          }
        >
          <Value label="Input" value={input} />
          <div class="columns">
            <Value label="Live" value={expected} />
            <Value label={`r${revision}`} value={actual} />
          </div>
          <TraceLink id={callId}>Open the call</TraceLink>
        </Disclosure>
      ))}
    </div>
  );
}
