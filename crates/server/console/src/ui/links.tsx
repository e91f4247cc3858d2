import type { ComponentChildren } from "preact";
import { href } from "../shell/router.ts";
import { shortId } from "../text/format.ts";

export function EntryLink({ name }: { name: string }) {
  return <a href={href(["catalog", name])}>{name}</a>;
}

/** A workflow's calls are its runs, so either id may stand where the other is expected. */
export function traceHref(id: string): string {
  return href([id.startsWith("RUN-") ? "runs" : "calls", id]);
}

export function TraceLink({ id, children }: { id: string; children?: ComponentChildren }) {
  return (
    <a href={traceHref(id)} class={children ? undefined : "mono"} title={id}>
      {children ?? shortId(id)}
    </a>
  );
}
