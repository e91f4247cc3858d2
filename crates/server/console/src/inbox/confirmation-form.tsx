import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Confirmation } from "../api/runs.ts";
import type { JsonObject } from "../api/values.ts";
import { Value } from "../ui/code.tsx";
import { Field } from "../ui/form.tsx";
import { Decision } from "./decision.tsx";

interface ConfirmationFormProps {
  request: Confirmation["request"];
  send(answer: JsonObject): Promise<void>;
  children: ComponentChildren;
}

export function ConfirmationForm({ request: { context, content, approvers }, send, children }: ConfirmationFormProps) {
  const [edited, setEdited] = useState<string>();
  const decide = (isConfirmed: boolean, feedback: string | undefined) =>
    send({
      isConfirmed,
      ...(feedback !== undefined && { feedback }),
      ...(isConfirmed && edited !== undefined && edited !== content && { editedContent: edited }),
    });
  return (
    <>
      <div class="review stack">
        {children}
        <p class="prose question">{context}</p>
        {edited === undefined ? (
          <Value label="What you are approving" value={content} />
        ) : (
          <Field label="What you are approving" hint="The run goes on with this text, if you approve.">
            <textarea class="mono" rows={8} value={edited} onInput={(event) => setEdited(event.currentTarget.value)} />
          </Field>
        )}
        {content && (
          <div class="row">
            <button
              type="button"
              class="button small"
              onClick={() => setEdited(edited === undefined ? content : undefined)}
            >
              {edited === undefined ? "Edit first" : "Discard the edit"}
            </button>
          </div>
        )}
        {approvers && <p class="hint">Only a token labelled {approvers.join(" or ")} may answer.</p>}
      </div>
      {/* The server would take an empty edit for none, and go on with the text that was deleted. */}
      <Decision canApprove={edited?.trim() !== ""} decide={decide} />
    </>
  );
}
