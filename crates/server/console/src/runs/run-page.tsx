import { useState } from "preact/hooks";
import { call } from "../api/client.ts";
import { hasEnded, type Run } from "../api/runs.ts";
import { hasRole } from "../api/session.ts";
import { LIVE, useOperation } from "../api/use-query.ts";
import { go, href } from "../shell/router.ts";
import { State } from "../ui/badge.tsx";
import { Value } from "../ui/code.tsx";
import { CopyButton } from "../ui/command.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, type Fields } from "../ui/form.tsx";
import { TraceLink, traceHref } from "../ui/links.tsx";
import { Loaded, Needs } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Facts, PageHeader } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { FailureView } from "./failure.tsx";
import { PinButton } from "./pin.tsx";
import { Progress } from "./progress.tsx";
import { stateOf, timeTaken } from "./runs-page.tsx";
import { Waits } from "./waits.tsx";

const DOORS: Record<string, string> = { cli: "The command line", studio: "HTTP", agent_ide: "MCP" };

export function RunPage({ runId }: { runId: string }) {
  const [isOver, setOver] = useState(false);
  const query = useOperation("get_run", { runId }, isOver ? {} : LIVE);
  const run = query.value?.run;
  if (run && hasEnded(run) && !isOver) setOver(true);
  return (
    <>
      <PageHeader
        title={run?.flowName ?? "Run"}
        parent={{ label: "Runs", href: href(["runs"]) }}
        badges={run && <State state={stateOf(run)} />}
        actions={run && <Actions run={run} />}
      />
      <Loaded query={query}>
        {(loaded) => (
          <>
            <Summary run={loaded.run} />
            <Needs role="author">
              <Progress run={loaded.run} onChange={query.refresh} />
            </Needs>
          </>
        )}
      </Loaded>
    </>
  );
}

function Summary({ run }: { run: Run }) {
  const { runId, flowName, revision, lastError, parentRunId, pendingAgentCall: agentCall } = run;
  const facts = {
    Revision: revision > 0 ? <a href={href(["catalog", flowName], { revision })}>r{revision}</a> : "Inline",
    Started: <Time at={run.createdAt} isExact />,
    Took: timeTaken(run),
    "Started by": parentRunId ? (
      <TraceLink id={parentRunId}>Another run</TraceLink>
    ) : (
      (run.trigger?.type ?? DOORS[run.execution.source])
    ),
    Id: (
      <span class="named">
        <code>{runId}</code>
        <CopyButton text={runId} label="Copy the run's id" />
      </span>
    ),
  };
  return (
    <>
      <Facts facts={facts} />
      {run.halted && <Notice tone="warn">It is held where it is until the halt is lifted.</Notice>}
      {agentCall && (
        <Notice tone="info">
          An MCP client {agentCall.phase === "claimed" ? "is playing" : "has yet to play"} the Agent {agentCall.agentId}
          .
        </Notice>
      )}
      <Waits run={run} />
      {lastError && <FailureView problem={lastError} runId={runId} />}
      <Value label="Output" value={run.result ? run.result.output : run.output} />
    </>
  );
}

function Actions({ run }: { run: Run }) {
  const { runId } = run;

  async function cancel(fields: Fields) {
    await call("cancel_run", { runId, reason: fields.text("reason") });
    return "The run is cancelled.";
  }

  async function retry() {
    go(traceHref((await call("retry_run", { runId, waitMs: 0 })).run.runId));
    return "This is the new run.";
  }

  if (!hasEnded(run)) {
    return (
      <DialogButton label="Cancel the run" title="Cancel this run" verb="Cancel the run" isDangerous act={cancel}>
        <p class="muted">Its waits close, and so do the runs that it has called. What it has done stays done.</p>
        <Field label="Reason" aside="optional">
          <input name="reason" autocomplete="off" />
        </Field>
      </DialogButton>
    );
  }
  return (
    <>
      {hasRole("operator") && run.revision > 0 && (
        <PinButton callId={run.result?.callId ?? runId} hasFailed={run.status === "failed"} />
      )}
      {run.status === "failed" && (
        <DialogButton label="Retry" icon="back" look="primary" title="Retry this run" verb="Retry" act={retry}>
          <p class="muted">A new run takes up this one's variables, and begins again at the step that failed.</p>
          {run.lastError?.code === "EFFECT_UNKNOWN" && (
            <Notice tone="warn">A request was sent and got no answer. Find out first whether it took effect.</Notice>
          )}
        </DialogButton>
      )}
    </>
  );
}
