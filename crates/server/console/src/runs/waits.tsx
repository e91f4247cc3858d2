import { call } from "../api/client.ts";
import type { PendingAction, Run, Signal } from "../api/runs.ts";
import { AskForm } from "../inbox/ask-form.tsx";
import { href } from "../shell/router.ts";
import { count } from "../text/format.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, type Fields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { announce } from "../ui/toast.tsx";

const MOST_SHOWN = 10;

export function Waits({ run: { runId, pendingActions } }: { run: Run }) {
  return (
    <>
      {pendingActions.slice(0, MOST_SHOWN).map((action) => (
        <Wait key={action.id} action={action} topRunId={runId} />
      ))}
      {pendingActions.length > MOST_SHOWN && (
        <p class="muted">It has {count(pendingActions.length - MOST_SHOWN, "more wait")}.</p>
      )}
    </>
  );
}

function Wait({ action, topRunId }: { action: PendingAction; topRunId: string }) {
  if (action.kind === "signal") return <SignalWait signal={action} />;
  if (action.kind === "approval") {
    const review = (
      <a class="button small" href={href(["inbox", action.id])}>
        Review it
      </a>
    );
    return (
      <Notice tone="warn" action={review}>
        A call of {action.request.tool ?? action.request.entry} waits for an operator.
      </Notice>
    );
  }
  return (
    <section class="card asking" aria-label={`The step ${action.cursor.stepName} asks`}>
      <AskForm ask={{ ...action, topRunId }} onDone={(what) => announce(`${what}.`)} />
    </section>
  );
}

function SignalWait({ signal: { runId, cursor, request } }: { signal: Signal }) {
  const { signalName } = request;
  async function send(fields: Fields) {
    await call("signal_run", {
      runId,
      signalName,
      stepId: cursor.stepName,
      payload: fields.text("payload"),
      waitMs: 0,
    });
    return `The signal ${signalName} is sent.`;
  }
  const button = (
    <DialogButton label="Send it" look="small" title={`Send the signal ${signalName}`} verb="Send" act={send}>
      <Field label="Payload" aside="optional" hint="It becomes the step's output.">
        <textarea name="payload" class="mono" rows={3} />
      </Field>
    </DialogButton>
  );
  return (
    <Notice tone="warn" title={`It waits for the signal ${signalName}.`} action={button}>
      {request.prompt}
    </Notice>
  );
}
