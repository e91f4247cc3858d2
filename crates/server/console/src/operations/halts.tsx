import { call } from "../api/client.ts";
import type { Halt } from "../api/oversight.ts";
import { hasRole } from "../api/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { type Fields, ReasonField } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";

/** Halts one entry or, with no `name`, the whole scope. */
export function HaltButton({ name }: { name?: string }) {
  async function halt(fields: Fields) {
    await call("halt", { name, reason: fields.text("reason") });
    return `${name ?? "Everything"} is halted.`;
  }
  const title = `Halt ${name ?? "everything"}`;
  return (
    <DialogButton
      label={name ? "Halt" : title}
      icon="halt"
      look={name ? "" : "danger"}
      title={title}
      verb="Halt"
      isDangerous
      act={halt}
    >
      <p class="muted">
        New calls are refused, running code is stopped, and runs are held. You can still roll back and promote.
      </p>
      <ReasonField />
    </DialogButton>
  );
}

export function HaltNotice({ halt: { name, reason, by, at } }: { halt: Halt }) {
  async function lift(fields: Fields) {
    await call("unhalt", { name: name ?? undefined, reason: fields.text("reason") });
    return "The halt is lifted.";
  }
  const button = hasRole("operator") && (
    <DialogButton
      label="Lift the halt"
      look="small"
      title={`Lift the halt of ${name ?? "everything"}`}
      verb="Lift"
      act={lift}
    >
      <p class="muted">Calls are answered again, and the runs that were held go on from where they were.</p>
      <ReasonField />
    </DialogButton>
  );
  return (
    <Notice tone="bad" title={`${name ?? "Everything"} is halted.`} action={button}>
      By {by}, <Time at={at} />
      {reason && `: ${reason}`}
    </Notice>
  );
}
