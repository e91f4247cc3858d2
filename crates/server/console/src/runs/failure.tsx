import { call, callEntry, findEntry } from "../api/client.ts";
import { hasRole } from "../api/session.ts";
import { useQuery } from "../api/use-query.ts";
import type { Problem } from "../api/values.ts";
import { href } from "../shell/router.ts";
import { SourceFile, Value } from "../ui/code.tsx";
import { ProblemNotice } from "../ui/notice.tsx";
import { Logs } from "./logs.tsx";

interface Place {
  name: string;
  revision: number;
  file: string;
  line: number;
}

/** What went wrong, and the line at which it did. */
export function FailureView({ problem, runId }: { problem: Problem; runId?: string }) {
  const { entry, revision, stack = [] } = problem;
  const source = useQuery([entry, revision, stack[0], runId], async () => {
    const place = hasRole("author") ? await findPlace(problem, runId) : undefined;
    if (!place) return undefined;
    const { sourceFiles } = await callEntry(await findEntry(place.name), "source", { revision: place.revision });
    return { ...place, text: new Map(Object.entries(sourceFiles)).get(place.file) };
  }).value;
  const frames = stack.map(
    (frame) => `at ${frame.function ?? "(anonymous)"} (${frame.file}:${frame.line}:${frame.column})`,
  );
  return (
    <div class="stack tight">
      <ProblemNotice problem={problem} />
      {source?.text !== undefined && (
        <SourceFile
          file={source.file}
          text={source.text}
          line={source.line}
          around={3}
          tone="bad"
          title={<PlaceLink {...source} />}
        />
      )}
      {frames.length > (source ? 1 : 0) && <Value label="Stack" value={frames.join("\n")} />}
      <Logs lines={problem.logs} />
      <Value label="State at that moment" value={problem.state} />
    </div>
  );
}

export function PlaceLink({ name, revision, file, line }: Place) {
  return (
    <a href={href(["catalog", name, "source"], { revision, file, line })}>
      {name} r{revision} · {file}:{line}
    </a>
  );
}

/** The line that threw or, where no code did, that of the step which failed. Inline YAML is kept in no entry. */
async function findPlace({ code, entry, revision, stack }: Problem, runId?: string): Promise<Place | undefined> {
  if (entry && revision && stack?.[0]) return { name: entry, revision, ...stack[0] };
  if (!runId || code === "RUN_STOPPED") return undefined;
  const [{ run }, { nodes }] = await Promise.all([call("get_run", { runId }), call("run_graph", { runId })]);
  const node = nodes.find(({ stage, step }) => stage === run.cursor?.stageName && step === run.cursor.stepName);
  return node && run.revision > 0
    ? { name: run.flowName, revision: run.revision, file: node.file, line: node.line }
    : undefined;
}
