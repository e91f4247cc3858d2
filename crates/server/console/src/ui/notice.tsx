import type { ComponentChildren } from "preact";
import type { Problem } from "../api/values.ts";
import { Icon, type IconName } from "./icon.tsx";
import { Sentence } from "./sentence.tsx";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

const ICONS: Record<Tone, IconName> = { good: "check", warn: "warning", bad: "warning", info: "info", plain: "info" };

interface NoticeProps {
  tone: Tone;
  title?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone, title, action, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={ICONS[tone]} />
      <div class="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

export function ProblemNotice({ problem }: { problem: Problem | undefined }) {
  if (!problem) return null;
  return (
    <Notice tone="bad">
      <p class="prose">
        {problem.code && <code class="error-code">{problem.code}</code>} <Sentence text={problem.message} />
      </p>
      {problem.hint && (
        <p class="prose muted">
          <Sentence text={problem.hint} />
        </p>
      )}
    </Notice>
  );
}
