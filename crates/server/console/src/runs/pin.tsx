import { call } from "../api/client.ts";
import { jsonOrText, parseField } from "../text/json.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, type Fields } from "../ui/form.tsx";

export function PinButton({ callId, hasFailed }: { callId: string; hasFailed: boolean }) {
  async function pin(fields: Fields) {
    const [output, mocks] = [fields.text("output"), parseField("Mocks", fields.text("mocks"))];
    const { entry, live } = await call("case_pin", { callId, mocks, output: output && jsonOrText(output) });
    return `Pinned as a case of ${entry}.${live ? ` The live revision ${live.ok ? "passes" : "fails"} it.` : ""}`;
  }
  const otherwise = hasFailed ? "Without one, it only has to succeed." : "Without one, it must come out as it did.";
  return (
    <DialogButton label="Pin as a case" icon="pin" title="Pin as a case" verb="Pin" act={pin}>
      <p class="muted">
        Every later revision must pass it, with the recorded effects as mocks. No author can remove it.
      </p>
      <Field label="The right output" aside="JSON or text, optional" hint={otherwise}>
        <textarea name="output" class="mono" rows={3} />
      </Field>
      {hasFailed && (
        <Field label="Mocks" aside="JSON, optional" hint="For the effects that it never got to.">
          <textarea name="mocks" class="mono" rows={2} />
        </Field>
      )}
    </DialogButton>
  );
}

export function UnpinButton({ callId }: { callId: string }) {
  const unpin = () => call("case_unpin", { callId }).then(() => "The case is removed.");
  return (
    <DialogButton label="Unpin" look="small" title="Remove this case" verb="Unpin" isDangerous act={unpin}>
      <p class="muted">Later revisions will no longer have to pass it.</p>
    </DialogButton>
  );
}
