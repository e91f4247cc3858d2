import type { Mark } from "./series.ts";

const [ROWS, ROW_HEIGHT, LETTER_WIDTH] = [3, 14, 6.2];

interface MarksProps {
  marks: Mark[];
  x(at: number): number;
  width: number;
  bottom: number;
}

/** A line for each release and rollback. The newest get labels, for as long as those do not run into each other. */
export function Marks({ marks, x, width, bottom }: MarksProps) {
  const freeUntil = Array.from({ length: ROWS }, () => width);
  return marks.toReversed().map(({ at, label, isRollback, entry }) => {
    const length = label.length * LETTER_WIDTH;
    const start = x(at) > length + 8 ? x(at) - length - 5 : x(at) + 5;
    const row = freeUntil.findIndex((edge) => start + length <= edge);
    if (row >= 0) freeUntil[row] = start - 8;
    const top = 8 + ROW_HEIGHT * (row >= 0 ? row : ROWS);
    return (
      <g key={entry.id} class={isRollback ? "mark bad" : "mark plain"}>
        <title>{`${label}, by ${entry.actor}${entry.reason ? `: ${entry.reason}` : ""}`}</title>
        <line x1={x(at)} x2={x(at)} y1={top} y2={bottom} />
        {row >= 0 && (
          <text x={start + length} y={top + 9} text-anchor="end">
            {label}
          </text>
        )}
      </g>
    );
  });
}
