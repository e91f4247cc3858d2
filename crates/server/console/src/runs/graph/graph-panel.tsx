import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Run, RunGraph } from "../../api/runs.ts";
import { route } from "../../shell/router.ts";
import { count, number } from "../../text/format.ts";
import { PlaceLink } from "../failure.tsx";
import { Drawing } from "./drawing.tsx";
import { layOut } from "./layout.ts";
import { neighbourhood } from "./neighbourhood.ts";

export function GraphPanel({ graph, run }: { graph: RunGraph; run: Run }) {
  const find = (step?: string, stage?: string) =>
    graph.nodes.findIndex((node) => node.step === step && (!stage || node.stage === stage));
  const chosen = find(route.value.query.step, route.value.query.stage);
  const centre = chosen >= 0 ? chosen : Math.max(0, find(run.cursor?.stepName, run.cursor?.stageName));
  const part = useMemo(() => neighbourhood(graph, centre), [graph, centre]);
  const shape = JSON.stringify([part.nodes, part.edges.map(({ from, to, label }) => [from, to, label])]);
  const layout = useMemo(() => layOut(part), [shape]);

  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const [box, point] = [frame.current, layout.centres.get(centre)];
    if (!box || !point) return;
    const [left, top] = [(point.x / layout.width) * box.scrollWidth, (point.y / layout.height) * box.scrollHeight];
    box.scrollTo(left - box.clientWidth / 2, top - box.clientHeight / 2);
  }, [layout, centre]);

  const node = graph.nodes[chosen];
  return (
    <div class="card graph">
      <div ref={frame} class="graph-frame">
        <Drawing nodes={graph.nodes} part={part} layout={layout} chosen={chosen} />
      </div>
      {part.nodes.length < graph.nodes.length && (
        <p class="hint">
          The {part.nodes.length} nearest of {number(graph.nodes.length)} steps. Choose one to see around it.
        </p>
      )}
      {node && (
        <p class="hint">
          {count(node.visits, "visit")} of {node.step}
          {run.revision > 0 && (
            <>
              , in <PlaceLink name={run.flowName} revision={run.revision} file={node.file} line={node.line} />
            </>
          )}
        </p>
      )}
    </div>
  );
}
