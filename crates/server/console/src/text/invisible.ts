// Characters that cannot be seen, but change what is: a reviewer must approve what runs, not what it looks like.
import { type ComponentChildren, options } from "preact";

/** Every control, separator and ignorable character, and the blanks that look like a space, but for tab and line feed. */
export const INVISIBLE = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Prose needs its spaces, joiners, direction marks and emoji selectors. */
const NEEDED_IN_PROSE = /[\r\p{Zs}\p{Join_Control}]|\u00ad|\u061c|\u200e|\u200f|\ufe0e|\ufe0f/u;

export function nameOfCharacter(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Spells out such characters in all text that is rendered from now on, so that no view can forget to. */
export function revealInvisibleText(): void {
  const next = options.vnode;
  options.vnode = (node) => {
    if (node.type && node.props.children) node.props.children = revealed(node.props.children);
    next?.(node);
  };
}

export function reveal(text: string): string {
  return text.replace(INVISIBLE, (found) => (NEEDED_IN_PROSE.test(found) ? found : `‹${nameOfCharacter(found)}›`));
}

function revealed(children: ComponentChildren): ComponentChildren {
  if (typeof children === "string") return reveal(children);
  return Array.isArray(children) ? children.map(revealed) : children;
}
