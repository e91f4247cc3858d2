import { useEffect, useRef } from "preact/hooks";
import { href } from "../shell/router.ts";
import { Icon } from "../ui/icon.tsx";
import type { Item } from "./items.ts";

export interface Outcome {
  title: string;
  detail: string;
  isYes: boolean;
  /** Where to watch what comes of it. */
  link: { label: string; href: string };
}

/** Takes the place of what was decided, so that a second click cannot land on the next item. */
export function OutcomeView({ outcome, next }: { outcome: Outcome; next: Item | undefined }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <div class={outcome.isYes ? "empty good" : "empty"}>
      <Icon name={outcome.isYes ? "check" : "cross"} />
      <h2 ref={heading} tabIndex={-1}>
        {outcome.title}
      </h2>
      <p class="muted">{outcome.detail}</p>
      <div class="row">
        {next && (
          <a class="button primary" href={href(["inbox", next.id])}>
            Next in the inbox
          </a>
        )}
        <a class="button" href={outcome.link.href}>
          {outcome.link.label}
        </a>
      </div>
    </div>
  );
}
