import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface DisclosureProps {
  summary: ComponentChildren;
  class?: string;
  /** It opens whenever this becomes true. */
  isOpen?: boolean;
  /** Not rendered while it is shut, so that a long list of these stays light. */
  children: ComponentChildren;
}

export function Disclosure({ summary, class: className = "", isOpen = false, children }: DisclosureProps) {
  const [open, setOpen] = useState(isOpen);
  useEffect(() => void (isOpen && setOpen(true)), [isOpen]);
  return (
    <details class={`disclosure ${className}`} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="right" />
        {summary}
      </summary>
      {open && <div class="disclosed stack">{children}</div>}
    </details>
  );
}
