import type { Trigger } from "../api/catalog.ts";
import { hasRole } from "../api/session.ts";
import { useOperation } from "../api/use-query.ts";
import { UnpinButton } from "../runs/pin.tsx";
import { href } from "../shell/router.ts";
import { count, number } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { EntryLink, TraceLink } from "../ui/links.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Time } from "../ui/time.tsx";
import { CallsTable } from "./calls-tab.tsx";
import { Activity } from "./chart/activity.tsx";
import { type EntryProps, newestFirst } from "./entry.ts";
import { Traffic } from "./traffic.tsx";

const MOST_DEPENDENTS = 50;

export function OverviewTab({ entry, status }: EntryProps) {
  const { shadow, recentFailures, pinnedCalls, triggers } = status;
  const failures = <a href={href(["catalog", entry.name, "calls"], { verdict: "failed" })}>All failures</a>;
  return (
    <div class="stack loose">
      <Rollout entry={entry} status={status} />
      <Activity entry={entry} status={status} />
      {shadow && <Traffic entry={entry} revision={shadow.revision} shadow={shadow} />}
      {recentFailures.length > 0 && (
        <Section title="Recent failures" aside={failures}>
          <CallsTable label="Recent failures" calls={recentFailures.slice(0, 5)} />
        </Section>
      )}
      <div class="columns">
        <Dependents name={entry.name} />
        {triggers && (
          <Section title="Triggers">
            <ul class="card list">
              {triggers.map((trigger, index) => (
                <TriggerItem key={index} trigger={trigger} />
              ))}
            </ul>
          </Section>
        )}
        {pinnedCalls.length > 0 && (
          <Section title="Pinned cases">
            <ul class="card list">
              {pinnedCalls.map((callId) => (
                <li key={callId} class="row apart">
                  <TraceLink id={callId} />
                  {hasRole("operator") && <UnpinButton callId={callId} />}
                </li>
              ))}
            </ul>
          </Section>
        )}
      </div>
    </div>
  );
}

function Rollout({ status }: EntryProps) {
  const { canary, watch, liveRevision } = status;
  const withdrawn = newestFirst(status).find(
    ({ revision, withdrawal }) => withdrawal && revision > (liveRevision ?? 0),
  );
  return (
    <div class="stack tight">
      {canary && (
        <Notice tone="warn" title={`r${canary.revision} is a canary, with ${canary.percent}% of calls.`}>
          It has failed {number(canary.failures)} of {count(canary.calls, "call")}.
          {canary.climbsAfter !== undefined && ` It climbs once ${number(canary.climbsAfter)} more succeed.`}
        </Notice>
      )}
      {watch && (
        <Notice tone="plain" title={`r${liveRevision} is still watched.`}>
          It has failed {number(watch.failures)} of {count(watch.calls, "call")}.
        </Notice>
      )}
      {withdrawn?.withdrawal && (
        <Notice tone="plain" title={`r${withdrawn.revision} was rolled back automatically.`}>
          <Sentence text={withdrawn.withdrawal.reason} /> (<Time at={withdrawn.withdrawal.at} />
          ).
        </Notice>
      )}
    </div>
  );
}

function Dependents({ name }: { name: string }) {
  const query = useOperation("entry_dependents", { name });
  return (
    <Section title="What depends on it">
      <Loaded query={query}>
        {({ dependents }) => (
          <ul class="card list">
            {dependents.slice(0, MOST_DEPENDENTS).map(({ entry, kind, revision }) => (
              <li key={entry} class="named">
                <Icon name={kind} />
                <EntryLink name={entry} />
                <span class="muted">r{revision}</span>
              </li>
            ))}
            {dependents.length > MOST_DEPENDENTS && (
              <li class="muted">And {number(dependents.length - MOST_DEPENDENTS)} more.</li>
            )}
            {dependents.length === 0 && <li class="muted">No live entry calls it by name.</li>}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function TriggerItem({ trigger: { cron, timezone, nextAt, path, event, hasSecret } }: { trigger: Trigger }) {
  return (
    <li class="row">
      <Badge>{cron ? "Schedule" : path ? "Webhook" : "Event"}</Badge>
      <code>{cron ? `${cron} ${timezone}` : (path ?? event)}</code>
      {nextAt && <Time at={nextAt} />}
      {hasSecret === false && <Badge tone="bad">Its secret is not set</Badge>}
    </li>
  );
}
