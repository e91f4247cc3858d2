import { call, callEntry, findEntry } from "../api/client.ts";
import type { PromotionApproval } from "../api/oversight.ts";
import { LIVE, useOperation, useQuery } from "../api/use-query.ts";
import { Cases } from "../catalog/cases.tsx";
import { Changes } from "../catalog/changes.tsx";
import { describePromotion } from "../catalog/promote.tsx";
import { Reasons } from "../catalog/reasons.tsx";
import { Traffic } from "../catalog/traffic.tsx";
import { href } from "../shell/router.ts";
import { count } from "../text/format.ts";
import { EntryLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { Decision } from "./decision.tsx";
import { describeGoal } from "./items.ts";
import type { Outcome } from "./outcome.tsx";

export function PromotionReview({ approval, onDone }: { approval: PromotionApproval; onDone(done: Outcome): void }) {
  const { id, entry: name, revision, liveRevision, passedCases, failedCases } = approval;
  const diff = useOperation("revision_diff", { name, from: liveRevision ?? undefined, to: revision });
  const draft = useQuery([name, revision], async () => {
    const entry = await findEntry(name);
    return { entry, source: await callEntry(entry, "source", { revision }) };
  });
  const entry = draft.value?.entry;
  const status = useQuery([entry], async () => entry && callEntry(entry, "status", {}), LIVE);

  async function decide(approved: boolean, reason: string | undefined) {
    const result = await call("approval_decide", { id, approved, reason, waitMs: 0 });
    const promotion = "promotion" in result ? result.promotion : undefined;
    const isYes = approved && promotion?.status !== "refused";
    onDone({
      isYes,
      title: isYes ? "Approved" : approved ? "Refused by a gate" : "Rejected",
      detail: approved && promotion ? describePromotion(name, promotion) : `${name} r${revision} was not released.`,
      link: { label: `Open ${name}`, href: href(["catalog", name]) },
    });
  }

  const failed = failedCases.length > 0 ? `, ${failedCases.length} failed` : "";
  return (
    <>
      <div class="review stack loose">
        <header class="stack tight">
          <h2 class="title">
            Promote <EntryLink name={name} /> r{revision}
          </h2>
          <p class="muted">
            {describeGoal(approval)} · asked by {approval.requestedBy} <Time at={approval.createdAt} />
          </p>
          {approval.note && <blockquote class="prose">{approval.note}</blockquote>}
        </header>
        <Section title="Why it waits">
          <Reasons reasons={approval.reasons} />
        </Section>
        <Loaded query={diff}>{(loaded) => <Changes diff={loaded} />}</Loaded>
        <Section title="Cases" note={`${count(passedCases, "case")} passed${failed}`}>
          <Loaded query={draft}>
            {({ source }) => (
              <Cases cases={[...failedCases, ...source.cases.map((own) => ({ name: own, ok: true }))]} />
            )}
          </Loaded>
        </Section>
        {entry && liveRevision && (
          <Loaded query={status}>
            {(loaded) => <Traffic entry={entry} revision={revision} shadow={loaded?.shadow} />}
          </Loaded>
        )}
      </div>
      <Decision canApprove={diff.value !== undefined} decide={decide} />
    </>
  );
}
