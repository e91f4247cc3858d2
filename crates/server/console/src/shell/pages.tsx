import { useEffect, useErrorBoundary } from "preact/hooks";
import { problemOf } from "../api/client.ts";
import type { Query } from "../api/use-query.ts";
import { CatalogPage } from "../catalog/catalog-page.tsx";
import { EntryPage } from "../catalog/entry-page.tsx";
import { DataPage } from "../data/data-page.tsx";
import { InboxPage } from "../inbox/inbox-page.tsx";
import type { Inbox } from "../inbox/items.ts";
import { OperationsPage } from "../operations/operations-page.tsx";
import { CallPage } from "../runs/call-page.tsx";
import { RunPage } from "../runs/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { Needs } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { NotFound } from "./not-found.tsx";
import { route } from "./router.ts";

export function Pages({ inbox }: { inbox: Query<Inbox> }) {
  const [error, reset] = useErrorBoundary() as [unknown, () => void];
  useEffect(() => void (error && reset()), [route.value]);
  const [section = "inbox", id, tab] = route.value.path;
  if (error) {
    return (
      <div class="page">
        <Notice tone="bad" title="The console could not show this page.">
          {problemOf(error).message}
        </Notice>
      </div>
    );
  }
  return section === "inbox" ? <InboxPage inbox={inbox} id={id} /> : <div class="page">{page(section, id, tab)}</div>;
}

function page(section: string, id: string | undefined, tab: string | undefined) {
  switch (section) {
    case "catalog":
      return <Needs role="author">{id ? <EntryPage key={id} name={id} tab={tab} /> : <CatalogPage />}</Needs>;
    case "runs":
      return id ? <RunPage key={id} runId={id} /> : <RunsPage />;
    case "calls":
      return <Needs role="author">{id ? <CallPage key={id} callId={id} /> : <NotFound />}</Needs>;
    case "data":
      return <DataPage tab={id} id={tab} />;
    case "operations":
      return (
        <Needs role="operator">
          <OperationsPage tab={id} />
        </Needs>
      );
    default:
      return <NotFound />;
  }
}
