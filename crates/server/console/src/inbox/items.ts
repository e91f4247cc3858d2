import { call } from "../api/client.ts";
import type { Approval, PromotionApproval } from "../api/oversight.ts";
import type { Confirmation, Questions } from "../api/runs.ts";
import { hasRole } from "../api/session.ts";
import { words } from "../text/format.ts";
import type { IconName } from "../ui/icon.tsx";

/** A question is answered through the top-level run, though a run that it called may be the one that asks. */
export type Ask = (Questions | Confirmation) & { topRunId: string };
export type Item = Approval | Ask;

export interface Inbox {
  items: Item[];
  hasMore: boolean;
}

const MOST_ASKING_RUNS = 100;

/** Approvals and then questions, each oldest first. */
export async function loadInbox(): Promise<Inbox> {
  const [{ approvals, hasMore }, { runs, nextCursor }] = await Promise.all([
    hasRole("operator") ? call("approval_list", {}) : { approvals: [], hasMore: false },
    call("question_list", { limit: MOST_ASKING_RUNS }),
  ]);
  const asks = runs.flatMap(({ runId, pendingActions }) =>
    pendingActions.flatMap((action) =>
      action.kind === "approval" || action.kind === "signal" ? [] : [{ ...action, topRunId: runId }],
    ),
  );
  return { items: [...approvals, ...asks], hasMore: hasMore || nextCursor !== undefined };
}

export function describe(item: Item): { group: string; icon: IconName; title: string; detail: string } {
  switch (item.kind) {
    case "promotion": {
      const detail = item.reasons.map(({ code }) => words(code)).join(" · ");
      return { group: "Promotions", icon: "promotion", title: `${item.entry} r${item.revision}`, detail };
    }
    case "call":
      return { group: "Calls", icon: "call", title: item.tool ?? item.entry, detail: JSON.stringify(item.input) };
    case "user_ask_confirmation":
      return { group: "Questions", icon: "question", title: item.flowName, detail: item.request.context };
    case "user_ask_questions":
      return { group: "Questions", icon: "question", title: item.flowName, detail: item.request[0]?.question ?? "" };
  }
}

export function describeGoal({ goal, liveRevision }: PromotionApproval): string {
  switch (goal.mode) {
    case "live":
      return liveRevision ? `Go live in place of r${liveRevision}` : "Go live for the first time";
    case "canary":
      return `Take ${goal.percent}% of calls as a canary`;
    case "rollout":
      return "Go live by shares, as a canary that climbs";
    case "shadow":
      return "Shadow the live revision";
  }
}
