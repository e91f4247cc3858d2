import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { RunStatus, Span, Trace, TracedEffect, TracedStep } from "../api/runs.ts";
import { hrefWith, route } from "../shell/router.ts";
import { count, duration, excerpt, number, words } from "../text/format.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { describeEffect, readTurn } from "./effects.ts";
import { EffectDetails, SpanDetails } from "./span-details.tsx";

export const STEPS_IN_A_PAGE = 100;
const EFFECTS_AT_FIRST = 6;

/** The time that the bars are drawn against. */
interface Scale {
  from: number;
  to: number;
  /** Present while a span with no end is under way. Afterwards, such a one was abandoned. */
  activeStatus: RunStatus | undefined;
}

interface TimelineProps {
  trace: Trace;
  activeStatus?: RunStatus;
  isOpen?: boolean;
}

export function Timeline({ trace: { steps, earlierSteps }, activeStatus, isOpen }: TimelineProps) {
  const { step: chosenStep, stage: chosenStage } = route.value.query;
  const chosen = steps.findLastIndex(
    ({ step, stage }) => step === chosenStep && (!chosenStage || stage === chosenStage),
  );
  useEffect(
    () => document.querySelector(".timeline .chosen")?.scrollIntoView({ block: "nearest" }),
    [chosenStep, chosenStage],
  );
  if (steps.length === 0) return <p class="card padded muted">No step has begun.</p>;

  const ends = steps.map(({ at, durationMs = 0 }) => Date.parse(at) + durationMs);
  const scale = { from: Date.parse(steps[0]?.at ?? ""), to: Math.max(...ends), activeStatus };
  const hasStages = new Set(steps.map(({ stage }) => stage)).size > 1;
  return (
    <ol class="card timeline" start={earlierSteps + 1}>
      {steps.map((step, index) => (
        <li key={earlierSteps + index} class={index === chosen ? "chosen" : undefined}>
          <Step step={step} scale={scale} hasStages={hasStages} isOpen={isOpen || index === chosen} />
        </li>
      ))}
    </ol>
  );
}

export function TimelinePager({
  trace: { steps, earlierSteps },
  before,
}: {
  trace: Trace;
  before: number | undefined;
}) {
  const last = earlierSteps + steps.length;
  if (earlierSteps === 0 && before === undefined) return null;
  const link = (label: string, to: number | undefined) => (
    <a class="button small" href={hrefWith({ before: to })}>
      {label}
    </a>
  );
  return (
    <div class="pager">
      <span class="muted">
        Steps {number(earlierSteps + 1)} to {number(last)}
      </span>
      {earlierSteps > STEPS_IN_A_PAGE && link("First", STEPS_IN_A_PAGE)}
      {earlierSteps > 0 && link("Earlier", earlierSteps)}
      {before === last && link("Later", last + STEPS_IN_A_PAGE)}
      {before !== undefined && link("Latest", undefined)}
    </div>
  );
}

function Step({
  step,
  scale,
  hasStages,
  isOpen,
}: {
  step: TracedStep;
  scale: Scale;
  hasStages: boolean;
  isOpen: boolean;
}) {
  const [shown, setShown] = useState(EFFECTS_AT_FIRST);
  const title = hasStages ? `${step.stage} / ${step.step}` : step.step;
  const note = step.attempt > 1 ? `attempt ${step.attempt}` : excerpt(step.error?.message ?? step.output);
  const icon = step.error ? "cross" : step.durationMs === undefined ? "clock" : "check";
  return (
    <>
      <Row look="step" span={step} scale={scale} icon={icon} title={title} note={note} isOpen={isOpen}>
        <SpanDetails span={step} input={step.input} />
      </Row>
      {step.effects.slice(0, shown).map((effect, index) => (
        <Row key={index} look="effect" span={effect} scale={scale} note={noteOf(effect)} {...describeEffect(effect)}>
          <EffectDetails effect={effect} />
        </Row>
      ))}
      {step.effects.length > shown && (
        <button type="button" class="button more" onClick={() => setShown(shown + 200)}>
          Show more ({count(step.effects.length - shown, "effect")} left)
        </button>
      )}
    </>
  );
}

function noteOf({ kind, request, output }: TracedEffect): string {
  const tokens = kind === "ai" && readTurn(request, output).tokens;
  return tokens ? `${tokens} tokens` : "";
}

interface RowProps {
  look: "step" | "effect";
  span: Span;
  scale: Scale;
  icon: IconName;
  title: string;
  note: string;
  isOpen?: boolean;
  children: ComponentChildren;
}

function Row({ look, span, scale, icon, title, note, isOpen, children }: RowProps) {
  const { at, durationMs, error } = span;
  const part = (ms: number) => Math.min(100, Math.max(0, (100 * ms) / Math.max(1, scale.to - scale.from)));
  const start = part(Date.parse(at) - scale.from);
  const length = Math.min(100 - start, durationMs === undefined ? 100 : part(durationMs));
  const tone = error ? "bad" : durationMs !== undefined ? "good" : scale.activeStatus ? "info" : "plain";
  const summary = (
    <>
      <Icon name={icon} />
      <span class="span-title clipped">
        {title}
        {error && <span class="unseen"> failed</span>}
      </span>
      <span class="span-note clipped">{note}</span>
      <span class="span-bar">
        <span style={{ left: `${start}%`, width: `${length}%` }} />
      </span>
      <span class="span-time">
        {durationMs === undefined ? words(scale.activeStatus ?? "abandoned") : duration(durationMs)}
      </span>
    </>
  );
  return (
    <Disclosure class={`span ${look} ${tone}`} summary={summary} isOpen={isOpen}>
      {children}
    </Disclosure>
  );
}
