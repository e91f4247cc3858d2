import Prism from "prismjs";
import "prismjs/components/prism-json.js";
import "prismjs/components/prism-protobuf.js";
import "prismjs/components/prism-typescript.js";
import "prismjs/components/prism-yaml.js";

// Only its tokenizer is wanted. Left to itself, it would write HTML into the page.
Prism.manual = true;

export interface Piece {
  text: string;
  /** Prism's name for the token. */
  type?: string;
}

const LANGUAGES = new Map([
  ["ts", "typescript"],
  ["js", "javascript"],
  ["json", "json"],
  ["yaml", "yaml"],
  ["yml", "yaml"],
  ["proto", "protobuf"],
]);

/** A grammar is regular expressions, which a stranger's text could keep busy. Past these it stays plain. */
const MOST_CHARACTERS = 60_000;
const LONGEST_LINE = 2000;

/** The lines of `text`, in the language that the name `file` suggests. */
export function highlight(text: string, file = ""): Piece[][] {
  const plain = text.split("\n");
  const grammar = Prism.languages[LANGUAGES.get(file.split(".").at(-1) ?? "") ?? ""];
  if (!grammar || text.length > MOST_CHARACTERS || plain.some((line) => line.length > LONGEST_LINE)) {
    return plain.map((line) => [{ text: line }]);
  }
  const lines: Piece[][] = [[]];
  for (const piece of flatten(Prism.tokenize(text, grammar))) {
    piece.text.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1)?.push({ text: part, type: piece.type });
    });
  }
  return lines;
}

function flatten(stream: Prism.TokenStream, type?: string): Piece[] {
  if (typeof stream === "string") return [{ text: stream, type }];
  return Array.isArray(stream) ? stream.flatMap((token) => flatten(token, type)) : flatten(stream.content, stream.type);
}
