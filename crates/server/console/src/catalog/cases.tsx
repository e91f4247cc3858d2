import type { CaseResult } from "../api/catalog.ts";
import { count } from "../text/format.ts";
import { Value } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { Sentence } from "../ui/sentence.tsx";

const MOST_PASSED = 20;

/** Every case that failed, and the first that passed. */
export function Cases({ cases }: { cases: CaseResult[] }) {
  if (cases.length === 0) return <p class="muted">It has no cases.</p>;
  const [failed, passed] = [cases.filter(({ ok }) => !ok), cases.filter(({ ok }) => ok)];
  return (
    <ul class="card list">
      {[...failed, ...passed.slice(0, MOST_PASSED)].map(({ name, ok, message, expected, actual }, index) => (
        <li key={index} class={ok ? "finding good" : "finding bad"}>
          <Icon name={ok ? "check" : "cross"} />
          <div class="stack tight">
            <p>
              <span class="unseen">{ok ? "Passed: " : "Failed: "}</span>
              {name}
            </p>
            {message && (
              <p class="muted">
                <Sentence text={message} />
              </p>
            )}
            {!ok && (expected !== undefined || actual !== undefined) && (
              <div class="columns">
                <Value label="Expected" value={expected} />
                <Value label="Actual" value={actual} />
              </div>
            )}
          </div>
        </li>
      ))}
      {passed.length > MOST_PASSED && <li class="muted">{count(passed.length - MOST_PASSED, "more case")} passed.</li>}
    </ul>
  );
}
