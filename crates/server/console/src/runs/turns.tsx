// What models are writing at this moment. A turn that has ended is in the trace.
import type { ReadonlySignal } from "@preact/signals";
import type { RunEvent } from "../api/events.ts";
import { Icon } from "../ui/icon.tsx";

/** The end of each turn's text so far, by its id. */
export type Turns = Map<string, string>;

const [KEPT_CHARACTERS, MOST_SHOWN] = [2000, 4];

export function withEvents(turns: Turns, events: RunEvent[]): Turns {
  const next = new Map(turns);
  for (const { type, id = "", text = "" } of events) {
    if (type === "text_delta") next.set(id, ((next.get(id) ?? "") + text).slice(-KEPT_CHARACTERS));
    if (type === "model_finished") next.delete(id);
  }
  return next;
}

export function TurnsInProgress({ turns }: { turns: ReadonlySignal<Turns> }) {
  return [...turns.value].slice(-MOST_SHOWN).map(([id, text]) => (
    <figure key={id} class="card padded finding info" aria-label="The model is writing">
      <Icon name="model" />
      <p class="prose">{text}</p>
    </figure>
  ));
}
