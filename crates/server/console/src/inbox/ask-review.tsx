import { TraceLink, traceHref } from "../ui/links.tsx";
import { Time } from "../ui/time.tsx";
import { AskForm } from "./ask-form.tsx";
import type { Ask } from "./items.ts";
import type { Outcome } from "./outcome.tsx";

export function AskReview({ ask, onDone }: { ask: Ask; onDone(done: Outcome): void }) {
  const link = { label: "Open the run", href: traceHref(ask.topRunId) };
  const done = (title: string) =>
    onDone({ title, isYes: title !== "Rejected", detail: `The run of ${ask.flowName} has your answer.`, link });
  return (
    <AskForm ask={ask} onDone={done}>
      <header class="stack tight">
        <h2 class="title">{ask.flowName} asks</h2>
        <p class="muted">
          From the step <code class="name">{ask.cursor.stepName}</code> of{" "}
          <TraceLink id={ask.topRunId}>a run</TraceLink> · asked <Time at={ask.createdAt} />
          {ask.expiresAt && (
            <>
              {" "}
              · lapses <Time at={ask.expiresAt} />
            </>
          )}
        </p>
      </header>
    </AskForm>
  );
}
