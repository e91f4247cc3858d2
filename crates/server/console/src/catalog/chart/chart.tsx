import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Bucket, CallStats } from "../../api/catalog.ts";
import { compact, count, duration, number } from "../../text/format.ts";
import { Marks } from "./marks.tsx";
import { DAY_MS, type Mark, roundUp, seriesClass, sum, ticks } from "./series.ts";

interface Panel {
  title: string;
  top: number;
  bottom: number;
}

const CALLS: Panel = { title: "Calls", top: 62, bottom: 172 };
const LATENCY: Panel = { title: "Mean latency", top: 212, bottom: 272 };
const [LEFT, RIGHT, HEIGHT] = [56, 16, 298];

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** Calls as bars, with their failures in red, over latency as lines. The table under it has the same in numbers. */
export function Chart({ stats, marks }: { stats: CallStats; marks: Mark[] }) {
  const [frame, width] = useWidth();
  const [pointed, point] = useState<number>();
  const columns = Map.groupBy(stats.buckets, ({ at }) => Date.parse(at));
  const from = Math.min(Date.parse(stats.from), ...columns.keys());
  const to = Math.max(Date.parse(stats.to), Math.max(...columns.keys()) + stats.bucketMs);
  const x = (at: number) => LEFT + ((Math.min(at, to) - from) / (to - from)) * Math.max(0, width - LEFT - RIGHT);
  const slot = x(from + stats.bucketMs) - LEFT;

  const mostCalls = roundUp(Math.max(...[...columns.values()].map((column) => sum(column, ({ calls }) => calls))));
  const mostMs = roundUp(Math.max(...stats.buckets.map(({ meanMs }) => meanMs)));
  const spot = ({ at, meanMs }: Bucket) => [x(Date.parse(at)) + slot / 2, y(LATENCY, meanMs / mostMs)];
  const { step, times } = ticks(from, to, Math.floor(width / 120));
  const clock = step >= DAY_MS ? DAY : CLOCK;

  return (
    <div ref={frame} class="chart" onPointerLeave={() => point(undefined)}>
      <svg width={width} height={HEIGHT} role="img" aria-label={describe(marks)}>
        <Grid panel={CALLS} width={width} label={(part) => compact(part * mostCalls)} />
        <Grid panel={LATENCY} width={width} label={(part) => (part ? duration(part * mostMs) : "0")} />
        {times
          .filter((at) => x(at) < width - 2 * RIGHT)
          .map((at) => (
            <text x={x(at)} y={HEIGHT - 8} text-anchor="middle">
              {clock.format(at)}
            </text>
          ))}
        <Marks marks={marks} x={x} width={width} bottom={LATENCY.bottom} />
        {[...Map.groupBy(stats.buckets, ({ revision }) => revision)].map(([revision, own]) => (
          <g key={revision} class={seriesClass(revision)}>
            <polyline points={own.flatMap(spot).join(" ")} />
            {own.map(spot).map(([cx, cy]) => (
              <circle cx={cx} cy={cy} r={2} />
            ))}
          </g>
        ))}
        {[...columns].map(([at, column]) => (
          <g key={at} onPointerEnter={() => point(at)}>
            <rect class="reach" x={x(at)} width={slot} y={CALLS.top} height={LATENCY.bottom - CALLS.top} />
            <Bar column={column} x={x(at) + slot * 0.12} width={slot * 0.76} mostCalls={mostCalls} />
          </g>
        ))}
      </svg>
      {pointed !== undefined && columns.has(pointed) && (
        <div
          class="tooltip"
          style={
            x(pointed) > width / 2 ? { right: `${width - x(pointed) + 8}px` } : { left: `${x(pointed) + slot + 8}px` }
          }
        >
          <strong>{`${DAY.format(pointed)}, ${CLOCK.format(pointed)}`}</strong>
          {columns.get(pointed)?.map(({ revision, calls, failures, meanMs }) => (
            <span key={revision} class={`swatch ${seriesClass(revision)}`}>
              r{revision}: {count(calls, "call")}, {number(failures)} failed, {duration(meanMs)}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}

function y({ top, bottom }: Panel, part: number): number {
  return bottom - part * (bottom - top);
}

function Grid({ panel, width, label }: { panel: Panel; width: number; label(part: number): string }) {
  return (
    <g>
      <text class="panel-title" x={14} y={panel.top - 14}>
        {panel.title}
      </text>
      {[0, 0.5, 1].map((part) => (
        <g key={part}>
          <line class="rule" x1={LEFT} x2={width - RIGHT} y1={y(panel, part)} y2={y(panel, part)} />
          <text x={LEFT - 8} y={y(panel, part) + 4} text-anchor="end">
            {label(part)}
          </text>
        </g>
      ))}
    </g>
  );
}

function Bar({ column, x, width, mostCalls }: { column: Bucket[]; x: number; width: number; mostCalls: number }) {
  const parts = column.flatMap(({ revision, calls, failures }) => [
    { look: seriesClass(revision), calls: calls - failures },
    { look: "failures", calls: failures },
  ]);
  let top = CALLS.bottom;
  return parts
    .filter(({ calls }) => calls > 0)
    .map(({ look, calls }) => {
      // One failure among thousands of calls must still be seen.
      const height = Math.max(1.5, (calls / mostCalls) * (CALLS.bottom - CALLS.top));
      top -= height;
      return <rect class={look} x={x} width={width} y={top} height={height} />;
    });
}

function describe(marks: Mark[]): string {
  return ["Calls, failures and mean latency by revision", ...marks.map(({ label }) => label)].join("; ");
}

function useWidth() {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(frame.current?.clientWidth ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return [frame, width] as const;
}
