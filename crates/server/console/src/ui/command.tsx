import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

/** A line to type at a terminal. */
export function Command({ children }: { children: string }) {
  return (
    <div class="command">
      <code>{children}</code>
      <CopyButton text={children} label="Copy the command" />
    </div>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [isCopied, setCopied] = useState(false);
  // Over plain HTTP, beyond loopback, browsers offer no clipboard.
  if (!isSecureContext) return null;
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  const name = isCopied ? "Copied" : label;
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={name}
      title={name}
      onClick={copy}
      onBlur={() => setCopied(false)}
    >
      <Icon name={isCopied ? "check" : "copy"} />
    </button>
  );
}
