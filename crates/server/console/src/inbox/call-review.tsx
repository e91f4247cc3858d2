import { call } from "../api/client.ts";
import type { CallApproval } from "../api/oversight.ts";
import { href } from "../shell/router.ts";
import { Value } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { EntryLink, TraceLink, traceHref } from "../ui/links.tsx";
import { Section } from "../ui/page.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Time } from "../ui/time.tsx";
import { Decision } from "./decision.tsx";
import type { Outcome } from "./outcome.tsx";

export function CallReview({ approval, onDone }: { approval: CallApproval; onDone(done: Outcome): void }) {
  const { id, entry, revision, runId } = approval;
  const tool = approval.tool ?? entry;

  async function decide(approved: boolean, reason: string | undefined) {
    await call("approval_decide", { id, approved, reason, waitMs: 0 });
    onDone({
      isYes: approved,
      title: approved ? "Approved" : "Rejected",
      detail: approved ? `The call of ${tool} goes ahead.` : `${tool} was not called.`,
      link: { label: "Open the run", href: traceHref(runId) },
    });
  }

  return (
    <>
      <div class="review stack loose">
        <header class="stack tight">
          <h2 class="title">Call {tool}</h2>
          <p class="muted">
            <EntryLink name={entry} /> <a href={href(["catalog", entry, "source"], { revision })}>r{revision}</a> · from{" "}
            <TraceLink id={runId}>a run of {approval.flowName}</TraceLink> <Time at={approval.createdAt} />
          </p>
        </header>
        <Section title="Why it waits">
          <ul class="card list">
            {approval.reasons.map((reason) => (
              <li key={reason} class="finding warn">
                <Icon name="warning" />
                <p>
                  <Sentence text={reason} />
                </p>
              </li>
            ))}
          </ul>
        </Section>
        <Section title="Arguments" note="Exactly what the tool will get">
          <Value value={approval.input} />
        </Section>
      </div>
      <Decision decide={decide} />
    </>
  );
}
