import { useEffect, useState } from "preact/hooks";
import { call } from "../api/client.ts";
import { hasRole } from "../api/session.ts";
import { LIVE, type Query, useQuery } from "../api/use-query.ts";
import { href, replace } from "../shell/router.ts";
import { excerpt } from "../text/format.ts";
import { Empty } from "../ui/empty.tsx";
import { Icon } from "../ui/icon.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { useTitle } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { AskReview } from "./ask-review.tsx";
import { CallReview } from "./call-review.tsx";
import { describe, type Inbox, type Item } from "./items.ts";
import { type Outcome, OutcomeView } from "./outcome.tsx";
import { PromotionReview } from "./promotion-review.tsx";

/** As in inbox.css. */
const hasTwoPanes = matchMedia("(min-width: 1000px)");

export function InboxPage({ inbox, id }: { inbox: Query<Inbox>; id: string | undefined }) {
  useTitle("Inbox");
  useEffect(inbox.refresh, [id]);
  // The list may be a moment behind, and must not offer again what has just been decided.
  const [decided, setDecided] = useState<string[]>([]);
  const value = inbox.value && {
    ...inbox.value,
    items: inbox.value.items.filter((item) => !decided.includes(item.id)),
  };
  const first = value?.items[0]?.id;
  // What is open is always named by the address, so a change of the list never puts another item under the pointer.
  useEffect(() => {
    if (!id && first && hasTwoPanes.matches) replace(href(["inbox", first]));
  }, [id, first]);

  return (
    <div class={id ? "inbox is-open" : "inbox"}>
      <div class="inbox-list">
        <h1>Inbox</h1>
        {!hasRole("operator") && <p class="hint">Promotions and calls are shown only to an operator.</p>}
        <Loaded query={{ ...inbox, value }}>{(loaded) => <List inbox={loaded} id={id} />}</Loaded>
      </div>
      {id && value && <Detail key={id} id={id} inbox={value} onDecided={() => setDecided((old) => [...old, id])} />}
    </div>
  );
}

function List({ inbox, id }: { inbox: Inbox; id: string | undefined }) {
  if (inbox.items.length === 0) {
    if (id) return <p class="hint">Nothing waits for you.</p>;
    return (
      <Empty icon="inbox" title="Nothing waits for you" command='toolwright build "a tool that splits a bill"'>
        Risky promotions, calls that need approval and workflows' questions arrive here. To give an agent some work:
      </Empty>
    );
  }
  const rows = inbox.items.map((item) => ({ item, ...describe(item) }));
  return (
    <nav aria-label="Waiting">
      {[...Map.groupBy(rows, ({ group }) => group)].map(([group, members]) => (
        <div key={group}>
          <h2>{group}</h2>
          {members.map(({ item, icon, title, detail }) => (
            <a key={item.id} href={href(["inbox", item.id])} aria-current={item.id === id ? "page" : undefined}>
              <Icon name={icon} />
              <strong class="clipped">{title}</strong>
              <Time at={item.createdAt} />
              <span class="inbox-detail">{excerpt(detail)}</span>
            </a>
          ))}
        </div>
      ))}
      {inbox.hasMore && <p class="hint">More are waiting. They appear as these are decided.</p>}
    </nav>
  );
}

function Detail({ id, inbox, onDecided }: { id: string; inbox: Inbox; onDecided(): void }) {
  const [outcome, setOutcome] = useState<Outcome>();
  const listed = inbox.items.find((item) => item.id === id);
  // A shared address may name an approval that is newer than the list, or beyond its end.
  const isSought = !listed && !outcome && hasRole("operator");
  const sought = useQuery(
    [isSought],
    async () => (isSought ? (await call("approval_list", { id })).approvals : []),
    LIVE,
  );
  const item = listed ?? sought.value?.[0];
  const next = inbox.items.find((other) => other.id !== id);

  function finish(done: Outcome) {
    setOutcome(done);
    onDecided();
  }

  return (
    <article class="inbox-item">
      <a class="crumb" href={href(["inbox"])}>
        <Icon name="left" />
        Inbox
      </a>
      {outcome && <OutcomeView outcome={outcome} next={next} />}
      {!outcome && item && <Review item={item} onDone={finish} />}
      {!outcome && !item && (
        <Loaded query={sought}>
          {() => (
            <Empty icon="check" title="This is not waiting">
              Someone has decided it, or it has lapsed.
            </Empty>
          )}
        </Loaded>
      )}
    </article>
  );
}

function Review({ item, onDone }: { item: Item; onDone(outcome: Outcome): void }) {
  if (item.kind === "promotion") return <PromotionReview approval={item} onDone={onDone} />;
  if (item.kind === "call") return <CallReview approval={item} onDone={onDone} />;
  return <AskReview ask={item} onDone={onDone} />;
}
