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
  graph.setGraph({ nodesep: 22, edgesep: 14, ranksep: 24, marginx: 16, marginy: 16 });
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
    return { path: curve(edge.points ?? []), label: pointOf(edge) };
  });
  return { width, height, centres: new Map(all.map((node) => [node, centre(node)])), routes };
}

function pointOf({ x, y }: Partial<Point>): Point | undefined {
  return x === undefined || y === undefined ? undefined : { x, y };
}

/** Rounds each corner, between the middles of the lines that meet there. */
function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous || !next) return `${previous ? "L" : "M"}${x} ${y}`;
    return `L${(previous.x + x) / 2} ${(previous.y + y) / 2}Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return parts.join("");
}
