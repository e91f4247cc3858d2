import type { GraphEdge, RunGraph } from "../../api/runs.ts";

/** Laying out is worse than quadratic, and nobody could read more than this at once. */
const [MOST_NODES, MOST_EDGES] = [60, 150];

export interface Neighbourhood {
  /** Indexes into the whole graph's nodes, in order. */
  nodes: number[];
  /** At most one from a node to another. */
  edges: GraphEdge[];
}

/** The whole of a graph of the usual size, and of a larger one the nodes that are nearest to `centre`. */
export function neighbourhood({ nodes, edges }: RunGraph, centre: number): Neighbourhood {
  const kept = nodes.length <= MOST_NODES ? new Set(nodes.keys()) : nearest(edges, centre);
  const inside = edges.filter(({ from, to }) => kept.has(from) && (to === null || kept.has(to)));
  const merged = [...Map.groupBy(inside, ({ from, to }) => `${from} ${to}`).values()].flatMap(merge);
  return {
    nodes: [...kept].sort((one, other) => one - other),
    edges:
      merged.length <= MOST_EDGES ? merged : merged.sort((one, other) => other.taken - one.taken).slice(0, MOST_EDGES),
  };
}

function nearest(edges: GraphEdge[], centre: number): Set<number> {
  const [outgoing, incoming] = [Map.groupBy(edges, ({ from }) => from), Map.groupBy(edges, ({ to }) => to)];
  const found = new Set([centre]);
  // A set's iterator visits what is added meanwhile, which makes this a breadth-first search.
  for (const node of found) {
    const touching = [...(incoming.get(node) ?? []), ...(outgoing.get(node) ?? [])];
    for (const { from, to } of touching.sort((one, other) => other.taken - one.taken)) {
      if (found.size >= MOST_NODES) return found;
      found.add(from).add(to ?? from);
    }
  }
  return found;
}

function merge(parallel: GraphEdge[]): GraphEdge[] {
  const labels = new Set(parallel.map(({ label, onError }) => label ?? (onError ? "on error" : "")).filter(Boolean));
  const shared = {
    label: [...labels].join(", ").replace("_default", "otherwise"),
    onError: parallel.every(({ onError }) => onError),
    taken: Math.max(...parallel.map(({ taken }) => taken)),
  };
  return parallel.slice(0, 1).map((first) => ({ ...first, ...shared }));
}
