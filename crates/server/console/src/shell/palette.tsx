// Going anywhere from the keyboard.
import { useEffect, useId, useState } from "preact/hooks";
import { hasRole } from "../api/session.ts";
import { useQuery } from "../api/use-query.ts";
import { type Listed, listEntries, matching } from "../catalog/entries.ts";
import { words } from "../text/format.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { traceHref } from "../ui/links.tsx";
import { go, href } from "./router.ts";
import { SECTIONS } from "./sections.ts";

interface Place {
  icon: IconName;
  label: string;
  href: string;
}

const MOST_PLACES = 10;
const PAGES: Place[] = [
  ...SECTIONS.map((section) => ({ icon: section, label: words(section), href: href([section]) })),
  { icon: "runs", label: "Failed runs", href: href(["runs"], { status: "failed" }) },
  { icon: "clock", label: "Audit log", href: href(["operations", "audit"]) },
  { icon: "key", label: "Tokens", href: href(["operations", "tokens"]) },
  { icon: "key", label: "Secrets", href: href(["operations", "secrets"]) },
  { icon: "halt", label: "Kill switch", href: href(["operations"]) },
];

export function PaletteButton() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const listener = (event: KeyboardEvent) => {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey) || document.querySelector("dialog")) return;
      event.preventDefault();
      setOpen(true);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
  return (
    <>
      <button type="button" class="go-to" aria-label="Go to" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <Icon name="search" />
        <span>Go to</span>
        <kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
      </button>
      {isOpen && (
        <Dialog title="Go to" class="palette" onClose={() => setOpen(false)}>
          {(close) => <Palette close={close} />}
        </Dialog>
      )}
    </>
  );
}

function Palette({ close }: { close(): void }) {
  const [{ text, chosen }, setState] = useState({ text: "", chosen: 0 });
  const entries = useQuery([], async () => (hasRole("author") ? listEntries() : []));
  const places = find(text.trim(), entries.value ?? []);
  const id = useId();

  function open(place: Place | undefined) {
    if (!place) return;
    close();
    go(place.href);
  }

  function pressed(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: places.length - 1 }[event.key];
    if (step !== undefined) setState({ text, chosen: (chosen + step) % places.length || 0 });
    else if (event.key === "Enter") open(places[chosen]);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <input
        role="combobox"
        aria-label="A page, an entry, or the id of a run or a call"
        placeholder="A page, an entry, or the id of a run or a call"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={places[chosen] && `${id}-${chosen}`}
        autocapitalize="off"
        onInput={(event) => setState({ text: event.currentTarget.value, chosen: 0 })}
        onKeyDown={pressed}
      />
      <ul id={id} role="listbox" aria-label="Places">
        {places.map((place, index) => (
          <li
            key={index}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === chosen}
            onClick={() => open(place)}
          >
            <Icon name={place.icon} />
            <span class="clipped">{place.label}</span>
          </li>
        ))}
      </ul>
      <div class="row">
        <span class="muted">{places.length === 0 && "Nothing has that name."}</span>
        <button type="button" class="button small" onClick={close}>
          Close
        </button>
      </div>
    </>
  );
}

function find(text: string, entries: Listed[]): Place[] {
  if (/^(RUN|CALL)-\S+$/.test(text)) return [{ icon: "runs", label: text, href: traceHref(text) }];
  const pages = PAGES.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  const found = matching(entries, text).slice(0, MOST_PLACES - pages.length);
  return [...pages, ...found.map(({ kind, name }) => ({ icon: kind, label: name, href: href(["catalog", name]) }))];
}
