import { useState } from "preact/hooks";
import { useAction } from "../api/use-action.ts";
import { Icon } from "../ui/icon.tsx";
import { ProblemNotice } from "../ui/notice.tsx";

interface DecisionProps {
  /** Until what is to be approved is on the page, it can only be rejected. */
  canApprove?: boolean;
  decide(approved: boolean, reason: string | undefined): Promise<void>;
}

/** Not a form, so that Enter in the reason decides nothing. */
export function Decision({ canApprove = true, decide }: DecisionProps) {
  const [reason, setReason] = useState("");
  const action = useAction();
  const choose = (approved: boolean) => () => action.run(() => decide(approved, reason.trim() || undefined));
  return (
    <div class="decision" role="group" aria-label="Decision">
      <ProblemNotice problem={action.problem} />
      <input
        aria-label="Reason"
        placeholder="Reason (optional)"
        value={reason}
        onInput={(event) => setReason(event.currentTarget.value)}
      />
      <button type="button" class="button" aria-busy={action.isBusy} onClick={choose(false)}>
        <Icon name="cross" />
        Reject
      </button>
      <button
        type="button"
        class="button primary"
        aria-busy={action.isBusy}
        disabled={!canApprove}
        onClick={choose(true)}
      >
        <Icon name="check" />
        Approve
      </button>
    </div>
  );
}
