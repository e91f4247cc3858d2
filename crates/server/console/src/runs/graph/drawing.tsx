import type { GraphNode } from "../../api/runs.ts";
import { hrefWith } from "../../shell/router.ts";
import { compact } from "../../text/format.ts";
import { END, type Layout, LONGEST_LABEL, NODE } from "./layout.ts";
import type { Neighbourhood } from "./neighbourhood.ts";

/** So that a state is not told by colour alone. */
const GLYPHS = {
  unvisited: "M-3.5 0a3.5 3.5 0 107 0 3.5 3.5 0 10-7 0",
  active: "M-2.5-4L4 0l-6.5 4z",
  succeeded: "M-4 .5L-1.5 3 4-3",
  failed: "M-3.5-3.5l7 7m0-7l-7 7",
};
const TONES = { unvisited: "plain", active: "info", succeeded: "good", failed: "bad" };
/** A wide graph shrinks to fit, down to this. Past it, it scrolls. */
const LEAST_SCALE = 0.66;

interface DrawingProps {
  nodes: GraphNode[];
  part: Neighbourhood;
  layout: Layout;
  chosen: number;
}

export function Drawing({ nodes, part, layout: { width, height, centres, routes }, chosen }: DrawingProps) {
  const hasStages = nodes.some(({ stage }) => stage !== nodes[0]?.stage);
  const end = centres.get(null);
  const hasEnded = part.edges.some(({ to, taken }) => to === null && taken);
  const style = { maxWidth: `${width}px`, minWidth: `${width * LEAST_SCALE}px` };
  return (
    <svg viewBox={`0 0 ${width} ${height}`} style={style} role="group" aria-label="The workflow's steps">
      {["arrow", "arrow-taken"].map((id) => (
        <marker
          key={id}
          id={id}
          markerUnits="userSpaceOnUse"
          markerWidth={7}
          markerHeight={8}
          refX={6.5}
          refY={4}
          orient="auto"
        >
          <path d="M0 .5L7 4 0 7.5z" />
        </marker>
      ))}
      {part.edges.map(({ label, onError, taken }, index) => (
        <g key={index} class={`edge${taken ? " taken" : ""}${onError ? " on-error" : ""}`}>
          <path d={routes[index]?.path} marker-end={taken ? "url(#arrow-taken)" : "url(#arrow)"} />
          {label && <text {...routes[index]?.label}>{clip(label, LONGEST_LABEL)}</text>}
        </g>
      ))}
      {part.nodes.map((index) => {
        const [node, centre] = [nodes[index], centres.get(index)];
        return (
          node &&
          centre && <Node key={index} node={node} {...centre} hasStages={hasStages} isChosen={index === chosen} />
        );
      })}
      {end && (
        <g class={hasEnded ? "end good" : "end plain"} transform={`translate(${end.x} ${end.y})`}>
          <rect x={-END.width / 2} y={-END.height / 2} {...END} rx={END.height / 2} />
          <text>End</text>
        </g>
      )}
    </svg>
  );
}

function Node({
  node,
  x,
  y,
  hasStages,
  isChosen,
}: {
  node: GraphNode;
  x: number;
  y: number;
  hasStages: boolean;
  isChosen: boolean;
}) {
  const { step, stage, type, state, visits } = node;
  const detail = [hasStages && stage, visits > 1 && `×${compact(visits)}`, type].filter(Boolean).join(" · ");
  return (
    <a
      href={hrefWith({ step, stage: hasStages ? stage : undefined })}
      aria-label={`${step}: ${state}`}
      aria-current={isChosen}
    >
      <g class={`node ${state} ${TONES[state]}`} transform={`translate(${x - NODE.width / 2} ${y - NODE.height / 2})`}>
        <title>{`${step} (${detail})`}</title>
        <rect {...NODE} rx={8} />
        <path d={GLYPHS[state]} transform={`translate(16 ${NODE.height / 2})`} />
        <text x={30} y={18}>
          {clip(step, 16)}
        </text>
        <text class="detail" x={30} y={32}>
          {clip(detail, 21)}
        </text>
      </g>
    </a>
  );
}

function clip(text: string, most: number): string {
  const characters = Array.from(text);
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}
