import type { Span, TracedEffect } from "../api/runs.ts";
import type { Json } from "../api/values.ts";
import { Value } from "../ui/code.tsx";
import { TraceLink } from "../ui/links.tsx";
import { Notice, ProblemNotice } from "../ui/notice.tsx";
import { readTurn } from "./effects.ts";
import { Logs } from "./logs.tsx";

export function SpanDetails({ span, input }: { span: Span; input: Json }) {
  return (
    <>
      <div class="columns">
        <Value label="Input" value={input} />
        <Value label="Output" value={span.output} />
      </div>
      <ProblemNotice problem={span.error} />
      <Logs lines={span.logs} />
    </>
  );
}

export function EffectDetails({ effect }: { effect: TracedEffect }) {
  const { kind, request, callId, canaryError } = effect;
  if (kind === "ai") {
    const { prompt, text, toolCalls } = readTurn(request, effect.output);
    return (
      <>
        <Value label="Prompt" value={prompt} />
        <Value label="Reply" value={text} />
        <Value label="Tools that it called" value={toolCalls} />
        <ProblemNotice problem={effect.error} />
      </>
    );
  }
  return (
    <>
      {canaryError && (
        <Notice tone="warn" title="A canary failed first, and the live revision answered.">
          {canaryError.message}
        </Notice>
      )}
      <SpanDetails span={effect} input={request} />
      {callId && <TraceLink id={callId}>Open its trace</TraceLink>}
    </>
  );
}
