import type { ComponentChildren } from "preact";
import { useEffect, useId } from "preact/hooks";
import { reveal } from "../text/invisible.ts";
import { Icon } from "./icon.tsx";

interface HeaderProps {
  title: string;
  parent?: { label: string; href: string };
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  /** A line under the title. */
  children?: ComponentChildren;
}

export function PageHeader({ title, parent, badges, actions, children }: HeaderProps) {
  useTitle(title);
  return (
    <header class="page-header">
      <div>
        <div class="row">
          {parent && (
            <a class="crumb" href={parent.href}>
              {parent.label}
              <Icon name="right" />
            </a>
          )}
          <h1>{title}</h1>
          {badges}
        </div>
        {children && <div class="muted">{children}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </header>
  );
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${reveal(title)} · Toolwright`), [title]);
}

interface SectionProps {
  title: string;
  /** A few words after the title. */
  note?: string | false;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, note, aside, children }: SectionProps) {
  const id = useId();
  return (
    <section class="section" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {note && <span class="muted">{note}</span>}
        {aside && <div class="row muted">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

interface TabsProps {
  label: string;
  look?: "tabs" | "segments";
  links: { label: string; href: string; isCurrent: boolean }[];
}

/** They are links, so each has an address. */
export function Tabs({ label, look = "tabs", links }: TabsProps) {
  return (
    <nav class={look} aria-label={label}>
      {links.map((link) => (
        <a key={link.label} href={link.href} aria-current={link.isCurrent ? "page" : undefined}>
          {link.label}
        </a>
      ))}
    </nav>
  );
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
