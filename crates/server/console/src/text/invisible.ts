// Characters that cannot be seen, but change what is: a reviewer must approve what runs, not what it looks like.
import { type ComponentChildren, options } from "preact";

/** Every control, separator and ignorable character, and the blanks that look like a space, but for tab and line feed. */
const INVISIBLE = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/u;

/** A well-formed emoji is matched first, so that the joiners and selectors inside it are passed over. */
const EMOJI_OR_INVISIBLE = new RegExp(String.raw`(?=\p{Emoji})\p{RGI_Emoji}|((?:${INVISIBLE.source})+)`, "gv");

/** Prose needs its spaces, joiners, soft hyphens and direction marks. */
const NEEDED_IN_PROSE = /[\r\p{Zs}\p{Join_Control}\u00ad\u061c\u200e\u200f]/u;

/** Spells out such characters in all text that is rendered from now on, so that no view can forget to. */
export function revealInvisibleText(): void {
  const next = options.vnode;
  options.vnode = (node) => {
    if (node.type && node.props.children) node.props.children = revealed(node.props.children);
    next?.(node);
  };
}

/** What can be seen and what cannot, in turn. */
export function splitAtInvisible(text: string): string[] {
  const parts: string[] = [];
  let end = 0;
  for (const { 1: unseen, index } of INVISIBLE.test(text) ? text.matchAll(EMOJI_OR_INVISIBLE) : []) {
    if (unseen === undefined) continue;
    parts.push(text.slice(end, index), unseen);
    end = index + unseen.length;
  }
  return [...parts, text.slice(end)];
}

export function nameOfCharacter(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** For prose. Code has stricter rules, and a mark of its own. */
export function reveal(text: string): string {
  const spelt = (character: string) =>
    NEEDED_IN_PROSE.test(character) ? character : `‹${nameOfCharacter(character)}›`;
  return splitAtInvisible(text)
    .map((part, index) => (index % 2 ? Array.from(part, spelt).join("") : part))
    .join("");
}

function revealed(children: ComponentChildren): ComponentChildren {
  if (typeof children === "string") return reveal(children);
  return Array.isArray(children) ? children.map(revealed) : children;
}
