import { useState } from "preact/hooks";
import type { Promotion, PromotionMode } from "../api/catalog.ts";
import { callEntry } from "../api/client.ts";
import { hasRole } from "../api/session.ts";
import { go, href } from "../shell/router.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Choice, Field, type Fields, ReasonField } from "../ui/form.tsx";
import type { EntryProps } from "./entry.ts";

const MODES: { value: PromotionMode; label: string; hint: string }[] = [
  { value: "live", label: "Live", hint: "It answers every call, and is watched for the first 200." },
  { value: "canary", label: "Canary", hint: "It answers a share, and is withdrawn if it fails too often." },
  { value: "shadow", label: "Shadow", hint: "It answers nobody, and is compared with the live revision." },
];

interface PromoteProps extends EntryProps {
  revision: number;
  label: string;
  look: string;
}

export function PromoteButton({ entry, status, revision, label, look }: PromoteProps) {
  async function act(fields: Fields) {
    const mode = MODES.find(({ value }) => value === fields.text("mode"))?.value ?? "live";
    const percent = mode === "canary" ? Number(fields.text("percent")) : undefined;
    // With `askFirst`, a risky change is approved where its diff is shown, and not by this click.
    const input = {
      revision,
      mode,
      percent,
      reason: fields.text("reason"),
      askFirst: hasRole("operator") || undefined,
    };
    const promotion = await callEntry(entry, "promote", input);
    if (promotion.status === "refused") throw new Error(describePromotion(entry.name, promotion));
    if (!promotion.approvalId || !hasRole("operator")) return describePromotion(entry.name, promotion);
    go(href(["inbox", promotion.approvalId]));
    return undefined;
  }
  return (
    <DialogButton label={label} look={look} title={`Promote ${entry.name} r${revision}`} verb="Promote" act={act}>
      <p class="muted">Its cases and the gates run first. A risky change then goes to the inbox, to be reviewed.</p>
      {status.liveRevision && <Modes percent={status.canary?.percent ?? 10} />}
      <ReasonField />
    </DialogButton>
  );
}

function Modes({ percent }: { percent: number }) {
  const [chosen, choose] = useState<PromotionMode>("live");
  return (
    <>
      <fieldset class="stack tight" aria-label="Mode">
        {MODES.map((mode) => (
          <Choice
            key={mode.value}
            {...mode}
            name="mode"
            isChosen={mode.value === chosen}
            onChoose={() => choose(mode.value)}
          />
        ))}
      </fieldset>
      {chosen === "canary" && (
        <Field label="Share of calls" aside="percent">
          <input name="percent" type="number" min={1} max={100} defaultValue={String(percent)} required />
        </Field>
      )}
    </>
  );
}

export function describePromotion(name: string, { status, revision, percent, reasons }: Promotion): string {
  const errors = reasons.filter(({ severity }) => severity === "error").map(({ message }) => message);
  const fate = {
    live: "is live",
    canary: `takes ${percent}% of calls`,
    shadow: "is a shadow",
    pending_approval: "waits for an operator",
    refused: `was refused: ${errors.join("; ")}`,
  };
  return `${name} r${revision} ${fate[status]}.`;
}
