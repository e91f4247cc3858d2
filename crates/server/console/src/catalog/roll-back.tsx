import { callEntry } from "../api/client.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { type Fields, ReasonField } from "../ui/form.tsx";
import type { EntryProps } from "./entry.ts";

/** Withdraws what is on trial or, if nothing is, the live revision. With a `target`, goes back to that one. */
export function RollBackButton({ entry, status, target }: EntryProps & { target?: number }) {
  const live = status.liveRevision;
  const trial = target ? undefined : (status.canary ?? status.shadow);
  if (!live || !(target || trial || status.revisions.some(({ state }) => state === "retired"))) return null;

  async function act(fields: Fields) {
    const { liveRevision, previousRevision } = await callEntry(entry, "rollback", {
      // Naming the live one means that a canary which was withdrawn meanwhile does not cost the live revision too.
      targetRevision: trial ? (live ?? undefined) : target,
      expectedCurrentRevision: live ?? undefined,
      reason: fields.text("reason"),
    });
    return `${entry.name} r${previousRevision} is withdrawn, and r${liveRevision} is live.`;
  }

  const trials = [
    status.canary && `the canary r${status.canary.revision}`,
    status.shadow && `the shadow r${status.shadow.revision}`,
  ];
  return (
    <DialogButton
      label={target ? "Go back to this" : "Roll back"}
      icon={target ? undefined : "back"}
      look={target ? "small" : ""}
      title={`Roll back ${entry.name}`}
      verb="Roll back"
      isDangerous
      act={act}
    >
      <p class="muted">
        {trial
          ? `This ends ${trials.filter(Boolean).join(" and ")}. r${live} stays live.`
          : `This withdraws r${live} at once, and ${target ? `r${target}` : "the revision before it"} answers callers again.`}
      </p>
      <ReasonField />
    </DialogButton>
  );
}
