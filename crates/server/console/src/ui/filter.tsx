import { useEffect, useRef } from "preact/hooks";
import { hrefWith, replace, route } from "../shell/router.ts";
import { Icon } from "./icon.tsx";
import { Tabs } from "./page.tsx";

const PAUSE_MS = 200;

/** This view from its first page, with a filter changed. */
export function filterHref(changes: Record<string, string | undefined>): string {
  return hrefWith({ ...changes, cursor: undefined, page: undefined });
}

/** A search box whose text is a parameter of the address. */
export function Filter({ parameter, label }: { parameter: string; label: string }) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  const value = route.value.query[parameter] ?? "";

  useEffect(() => {
    if (input.current && timer.current === undefined && input.current.value.trim() !== value)
      input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function typed() {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      replace(filterHref({ [parameter]: input.current?.value.trim() }));
    }, PAUSE_MS);
  }

  return (
    <div class="filter">
      <Icon name="search" />
      <input ref={input} type="search" aria-label={label} placeholder={label} autocapitalize="off" onInput={typed} />
    </div>
  );
}

/** One value of a parameter, or all of them. `choices` has each value by its label. */
export function FilterTabs({ parameter, choices }: { parameter: string; choices: Record<string, string> }) {
  const links = Object.entries({ All: undefined, ...choices }).map(([label, value]) => ({
    label,
    href: filterHref({ [parameter]: value }),
    isCurrent: route.value.query[parameter] === value,
  }));
  return <Tabs label={`Filter by ${parameter}`} look="segments" links={links} />;
}
