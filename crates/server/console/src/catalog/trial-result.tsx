import type { Action } from "../api/use-action.ts";
import { describeEffect } from "../runs/effects.ts";
import { FailureView } from "../runs/failure.tsx";
import { Logs } from "../runs/logs.tsx";
import { Badge, State } from "../ui/badge.tsx";
import { Value } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { TraceLink } from "../ui/links.tsx";
import { Section } from "../ui/page.tsx";
import type { Trial } from "./trial.ts";

export function TrialResult({ trial: { value, problem, isBusy } }: { trial: Action<Trial> }) {
  const { isDry, result, run, effects } = value ?? {};
  const failure = problem ?? result?.stopped ?? run?.lastError;
  const recordId = isDry ? undefined : (run?.runId ?? result?.callId ?? problem?.callId);
  const badges = value && (
    <>
      <Badge>{isDry ? "Dry run" : "Live"}</Badge>
      <State state={run?.status ?? (result?.stopped ? "stopped" : "succeeded")} />
    </>
  );
  return (
    <Section title="Result" aside={badges}>
      <div class="stack" aria-live="polite">
        {isBusy && <div class="loading" role="progressbar" aria-label="Running" />}
        {!value && !problem && !isBusy && (
          <p class="card padded muted">
            A dry run sends nothing and stores nothing, and lists the effects that it would have had. A live run has
            them.
          </p>
        )}
        {failure ? (
          <FailureView problem={failure} />
        ) : (
          <Value label="Output" value={result ? result.output : run?.output} />
        )}
        <Logs lines={result?.logs} />
        {effects && (
          <div class="card list">
            <p class="muted">{effects.length === 0 ? "It would have had no effects." : "It would have done this:"}</p>
            {effects.map((effect, index) => (
              <Disclosure key={index} summary={<span class="clipped">{describeEffect(effect).title}</span>}>
                <Value value={effect.request} />
              </Disclosure>
            ))}
          </div>
        )}
        {recordId && <TraceLink id={recordId}>{run ? "Open the run" : "Open the call"}</TraceLink>}
      </div>
    </Section>
  );
}
