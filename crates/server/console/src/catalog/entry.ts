import type { EntryStatus, Source } from "../api/catalog.ts";
import { callEntry, type Entry } from "../api/client.ts";
import { type Query, useQuery } from "../api/use-query.ts";
import { numberParameter } from "../shell/router.ts";

/** What each part of an entry's page is given. */
export interface EntryProps {
  entry: Entry;
  status: EntryStatus;
}

/** The revision that the address names, or else the one that callers get. */
export function chosenRevision(status: EntryStatus): number {
  return numberParameter("revision") ?? status.liveRevision ?? status.latestRevision;
}

export function useSource(entry: Entry, revision: number): Query<Source> {
  return useQuery([entry, revision], () => callEntry(entry, "source", { revision }));
}

export function newestFirst({ revisions }: EntryStatus) {
  return revisions.toSorted((one, other) => other.revision - one.revision);
}
