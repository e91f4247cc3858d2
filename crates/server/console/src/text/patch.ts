import { highlight, type Piece } from "./highlight.ts";

export interface PatchLine {
  change: "added" | "removed" | "same";
  before?: number;
  after?: number;
  pieces: Piece[];
}

/** The hunks of a unified diff. Each side of a hunk is highlighted as the text that it is. */
export function parsePatch(diff: string, file: string): PatchLine[][] {
  const hunks: { before: number; after: number; lines: string[] }[] = [];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/.exec(line);
    if (header) hunks.push({ before: Number(header[1]), after: Number(header[2]), lines: [] });
    else if (hunks.length === 0) hunks.push({ before: 1, after: 1, lines: [line] });
    else hunks.at(-1)?.lines.push(line);
  }
  return hunks.map(({ before, after, lines }) => {
    const sideWithout = (sign: string) => {
      const kept = lines.filter((line) => !line.startsWith(sign)).map((line) => line.slice(1));
      return highlight(kept.join("\n"), file).values();
    };
    const [old, fresh] = [sideWithout("+"), sideWithout("-")];
    return lines.map((line): PatchLine => {
      if (line.startsWith("-")) return { change: "removed", before: before++, pieces: old.next().value ?? [] };
      if (line.startsWith("+")) return { change: "added", after: after++, pieces: fresh.next().value ?? [] };
      old.next();
      return { change: "same", before: before++, after: after++, pieces: fresh.next().value ?? [] };
    });
  });
}
