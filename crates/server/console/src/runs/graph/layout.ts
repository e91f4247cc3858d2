import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";
import type { Neighbourhood } from "./neighbourhood.ts";

export const NODE = { width: 148, height: 42 };
export const END = { width: 52, height: 22 };
export const LONGEST_LABEL = 18;

export interface Layout {
  width: number;
  height: number;
  /** The centre of each node. `null` is the end of the run. */
  centres: Map<number | null, Point>;
  /** In the order of the edges. */
  routes: { path: string; label?: Point }[];
}

export function layOut({ nodes, edges }: Neighbourhood): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: 22, edgesep: 14, ranksep: 34, marginx: 16, marginy: 16 });
  const all = edges.some(({ to }) => to === null) ? [...nodes, null] : nodes;
  for (const node of all) graph.setNode(String(node), { ...(node === null ? END : NODE) });
  for (const { from, to, label } of edges) {
    const size = label ? { width: Math.min(label.length, LONGEST_LABEL) * 6.5, height: 12 } : {};
    graph.setEdge(String(from), String(to), { ...size, labelpos: "c" });
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const centre = (node: number | null) => pointOf(graph.node(String(node))) ?? { x: 0, y: 0 };
  const routes = edges.map(({ from, to }) => {
    const edge = graph.edge(String(from), String(to));
    const [start, end] = [centre(from), centre(to)];
    if (from === to) return loop(start, edge.width ?? 0);
    const bends = edge.points?.slice(1, -1) ?? [];
    const points = [
      port(start, NODE, bends[0] ?? end),
      ...bends,
      port(end, to === null ? END : NODE, bends.at(-1) ?? start),
    ];
    return { path: curve(points), label: pointOf(edge) };
  });
  return { width, height, centres: new Map(all.map((node) => [node, centre(node)])), routes };
}

function pointOf({ x, y }: Partial<Point>): Point | undefined {
  return x === undefined || y === undefined ? undefined : { x, y };
}

/** Where an edge meets a node: on its top or its bottom, towards where the edge goes. */
function port({ x, y }: Point, { width, height }: typeof NODE, towards: Point): Point {
  const shift = Math.max(-width / 3, Math.min(width / 3, towards.x - x));
  return { x: x + shift, y: y + (Math.sign(towards.y - y) * height) / 2 };
}

/** Upright at every point, so that it changes column between two rows of nodes and not across one. */
function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const previous = points[index - 1];
    if (!previous) return `M${x} ${y}`;
    const middle = (previous.y + y) / 2;
    return `C${previous.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return parts.join("");
}

/** From a node back to itself, in the room that was left on its right. */
function loop({ x, y }: Point, labelWidth: number) {
  const side = x + NODE.width / 2;
  return { path: `M${side} ${y - 10}c22-4 22 24 0 20`, label: { x: side + 20 + labelWidth / 2, y } };
}
