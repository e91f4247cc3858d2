import type { FunctionComponent } from "preact";
import { callEntry, findEntry } from "../api/client.ts";
import { hasRole } from "../api/session.ts";
import { LIVE, useQuery } from "../api/use-query.ts";
import { HaltButton, HaltNotice } from "../operations/halts.tsx";
import { NotFound } from "../shell/not-found.tsx";
import { href, route } from "../shell/router.ts";
import { words } from "../text/format.ts";
import { Badge, State } from "../ui/badge.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { PageHeader, Tabs } from "../ui/page.tsx";
import { CallsTab } from "./calls-tab.tsx";
import { ChangesTab } from "./changes-tab.tsx";
import type { EntryProps } from "./entry.ts";
import { OverviewTab } from "./overview-tab.tsx";
import { PromoteButton } from "./promote.tsx";
import { RevisionsTab } from "./revisions-tab.tsx";
import { RollBackButton } from "./roll-back.tsx";
import { SourceTab } from "./source-tab.tsx";
import { ToolTab } from "./tool-tab.tsx";
import { TryTab } from "./try-tab.tsx";

const TABS = new Map<string, FunctionComponent<EntryProps>>([
  ["overview", OverviewTab],
  ["revisions", RevisionsTab],
  ["tool", ToolTab],
  ["source", SourceTab],
  ["changes", ChangesTab],
  ["calls", CallsTab],
  ["try", TryTab],
]);

export function EntryPage({ name, tab = "overview" }: { name: string; tab: string | undefined }) {
  const found = useQuery([name], () => findEntry(name));
  const entry = found.value;
  const status = useQuery([entry], async () => entry && callEntry(entry, "status", {}), LIVE);
  const loaded = entry && status.value && { entry, status: status.value };
  const Tab = TABS.get(tab) ?? NotFound;
  const links = [...TABS.keys()].map((key) => ({
    label: words(key),
    href: href(["catalog", name, key], { revision: route.value.query.revision }),
    isCurrent: key === tab,
  }));
  return (
    <>
      <PageHeader
        title={name}
        parent={{ label: "Catalog", href: href(["catalog"]) }}
        badges={loaded && <Badges {...loaded} />}
        actions={loaded && <Actions {...loaded} />}
      />
      {loaded?.status.halt?.name && <HaltNotice halt={loaded.status.halt} />}
      {loaded && <Tabs label="Entry" links={links} />}
      <Loaded query={entry ? status : { ...found, value: undefined }}>{() => loaded && <Tab {...loaded} />}</Loaded>
    </>
  );
}

function Badges({ entry, status: { liveRevision, canary, shadow, halted } }: EntryProps) {
  return (
    <>
      <Badge>{words(entry.kind)}</Badge>
      {liveRevision ? <State state="live" detail={`r${liveRevision}`} /> : <State state="not_live" />}
      {canary && <State state="canary" detail={`r${canary.revision} at ${canary.percent}%`} />}
      {shadow && <State state="shadow" detail={`r${shadow.revision}`} />}
      {halted && <State state="halted" />}
    </>
  );
}

function Actions({ entry, status }: EntryProps) {
  const latest = status.revisions.find(({ revision }) => revision === status.latestRevision);
  const isOnItsWay = latest && ["draft", "shadow", "canary"].includes(latest.state);
  const candidate = status.canary?.revision ?? (isOnItsWay ? latest.revision : undefined);
  return (
    <>
      {hasRole("operator") && !status.halt?.name && <HaltButton name={entry.name} />}
      <RollBackButton entry={entry} status={status} />
      {candidate && (
        <PromoteButton
          entry={entry}
          status={status}
          revision={candidate}
          label={`Promote r${candidate}`}
          look="primary"
        />
      )}
    </>
  );
}
