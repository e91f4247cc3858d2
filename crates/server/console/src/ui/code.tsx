import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Json } from "../api/values.ts";
import { count } from "../text/format.ts";
import { highlight, type Piece } from "../text/highlight.ts";
import { nameOfCharacter, splitAtInvisible } from "../text/invisible.ts";
import { indentJson } from "../text/json.ts";

export const SOURCE_CHARACTERS = 30_000;
const VALUE_CHARACTERS = 3000;

/** Text as it is, and anything else, or text that holds JSON, as laid-out JSON. */
export function Value({ value, label }: { value: Json | undefined; label?: string }) {
  const [text, file] = useMemo(() => {
    const json = typeof value === "string" ? indentJson(value) : JSON.stringify(value, null, 2);
    return json === undefined ? [String(value).replaceAll("\r\n", "\n"), ""] : [json, ".json"];
  }, [value]);
  const [shown, rest] = useClipped(text, VALUE_CHARACTERS);
  const lines = useMemo(() => highlight(shown, file), [shown, file]);
  if (value === undefined) return null;
  return (
    <figure class="value">
      {label && <figcaption>{label}</figcaption>}
      <div class="code">
        {text === "" && <span class="muted">Empty</span>}
        {lines.map((pieces, index) =>
          file ? (
            <Line key={index} pieces={pieces} />
          ) : (
            <code key={index} class="line">
              {pieces[0]?.text}
            </code>
          ),
        )}
        {rest}
      </div>
    </figure>
  );
}

interface SourceProps {
  file: string;
  text: string;
  /** The line to mark. */
  line?: number;
  /** Show only this many lines on each side of it. */
  around?: number;
  tone?: "bad" | "info";
  title?: ComponentChildren;
}

export function SourceFile({ file, text, line = 0, around, tone = "info", title }: SourceProps) {
  const [shown, rest] = useClipped(text.replace(/\n$/, ""), line ? Infinity : SOURCE_CHARACTERS);
  const lines = useMemo(() => highlight(shown, file), [shown, file]);
  const first = around === undefined ? 1 : Math.max(1, line - around);
  return (
    <figure class={`file ${tone}`}>
      <figcaption>{title ?? file}</figcaption>
      {lines.slice(first - 1, around === undefined ? undefined : line + around).map((pieces, index) => (
        <div key={index} class="source-line" aria-current={first + index === line ? "location" : undefined}>
          <span class="line-number">{first + index}</span>
          <Line pieces={pieces} />
        </div>
      ))}
      {rest}
    </figure>
  );
}

export function Line({ pieces }: { pieces: Piece[] }) {
  return (
    <code class="line">
      {pieces.map(({ text, type }) => (type ? <span data-token={type}>{exact(text)}</span> : exact(text)))}
    </code>
  );
}

/** The start of a long text, and a button that shows more of it. */
export function useClipped(text: string, characters: number): [string, ComponentChildren] {
  const [factor, setFactor] = useState(1);
  const limit = characters * factor;
  if (text.length <= limit) return [text, null];
  const lineEnd = text.lastIndexOf("\n", limit);
  const end = lineEnd > limit / 2 ? lineEnd : limit;
  return [
    text.slice(0, end),
    <button type="button" class="button more" onClick={() => setFactor(factor * 8)}>
      Show more ({count(text.length - end, "character")} left)
    </button>,
  ];
}

function exact(text: string): ComponentChildren {
  return splitAtInvisible(text).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark class="invisible" title="Characters that would not be seen">
        {Array.from(part, nameOfCharacter).join(" ")}
      </mark>
    ),
  );
}
