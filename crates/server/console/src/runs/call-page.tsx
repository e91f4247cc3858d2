import { hasRole } from "../api/session.ts";
import { useOperation } from "../api/use-query.ts";
import { href } from "../shell/router.ts";
import { State } from "../ui/badge.tsx";
import { TraceLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Facts, PageHeader, Section } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { FailureView } from "./failure.tsx";
import { PinButton } from "./pin.tsx";
import { Timeline } from "./timeline.tsx";

export function CallPage({ callId }: { callId: string }) {
  const query = useOperation("trace", { id: callId });
  const found = query.value;
  return (
    <>
      <PageHeader
        title={found?.steps[0] ? `A call of ${found.steps[0].step}` : "Call"}
        parent={found && { label: found.entry, href: href(["catalog", found.entry, "calls"]) }}
        badges={found && <State state={found.error ? "failed" : "succeeded"} />}
        actions={found && hasRole("operator") && <PinButton callId={callId} hasFailed={Boolean(found.error)} />}
      />
      <Loaded query={query}>
        {(trace) => (
          <>
            <Facts
              facts={{
                Revision: (
                  <a href={href(["catalog", trace.entry, "source"], { revision: trace.revision })}>r{trace.revision}</a>
                ),
                Made: trace.steps[0] && <Time at={trace.steps[0].at} isExact />,
                "Part of": trace.runId && <TraceLink id={trace.runId}>A run</TraceLink>,
                Id: <code>{callId}</code>,
              }}
            />
            {trace.error && <FailureView problem={{ ...trace.error, logs: undefined }} />}
            <Section title="Timeline">
              <Timeline trace={trace} isOpen />
            </Section>
          </>
        )}
      </Loaded>
    </>
  );
}
