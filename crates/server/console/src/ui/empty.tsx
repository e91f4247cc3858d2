import type { ComponentChildren } from "preact";
import { Command } from "./command.tsx";
import { Icon, type IconName } from "./icon.tsx";

interface EmptyProps {
  icon: IconName;
  title: string;
  /** What to type next. */
  command?: string;
  children: ComponentChildren;
}

export function Empty({ icon, title, command, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p class="muted">{children}</p>
      {command && <Command>{command}</Command>}
    </div>
  );
}
