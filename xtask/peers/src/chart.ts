import { figure, type Result } from "./compare.ts";

const WIDTH = 760;
const ROW = 44;
const TOP = 30;
/** The bars lie between these, which leaves room for the labels and for a ratio at either end. */
const [LEFT, RIGHT] = [385, WIDTH - 50];
/** A page's theme may differ from the one that an image can see, so the chart brings its own background. */
const STYLE = `
  svg { font: 13px system-ui, sans-serif; --page: #fff; --ink: #1f2328; --soft: #59636e; --grid: #d8dee4 }
  @media (prefers-color-scheme: dark) { svg { --page: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --grid: #30363d } }
  .page { fill: var(--page, #fff) } text { fill: var(--ink) } .soft { fill: var(--soft); font-size: 12px }
  line { stroke: var(--grid) } .even { stroke: var(--soft) } .ahead { fill: #2f81d6 } .behind { fill: #dd7420 }
`;

/** An SVG with a bar for each ratio, on a log scale around 1x. */
export function chart(results: Result[]): string {
  const powers = results.map(({ ratio }) => Math.log2(ratio));
  const [low, high] = [Math.min(-1, ...powers), Math.max(1, ...powers)];
  const x = (power: number) => Math.round(LEFT + ((power - low) / (high - low)) * (RIGHT - LEFT));
  const [even, bottom] = [x(0), TOP + results.length * ROW];

  const grid: string[] = [];
  for (let power = Math.ceil(low); power <= high; power++) {
    grid.push(
      `<line${power === 0 ? ' class="even"' : ""} x1="${x(power)}" x2="${x(power)}" y1="${TOP}" y2="${bottom}"/>`,
      text(x(power), bottom + 16, `${figure(2 ** power)}×`, "middle", "soft"),
    );
  }
  const rows = results.flatMap(({ what, peer, unit, ours, theirs, ratio }, index) => {
    const [y, end, ahead] = [TOP + index * ROW, x(Math.log2(ratio)), ratio >= 1];
    const box = `x="${Math.min(even, end)}" y="${y + 12}" width="${Math.max(1, Math.abs(end - even))}" height="20"`;
    return [
      text(16, y + 18, what, "start"),
      text(16, y + 34, `Toolwright ${figure(ours)} ${unit}, ${peer} ${figure(theirs)} ${unit}`, "start", "soft"),
      `<rect class="${ahead ? "ahead" : "behind"}" ${box}/>`,
      text(end + (ahead ? 6 : -6), y + 27, `${figure(ratio)}×`, ahead ? "start" : "end"),
    ];
  });

  const height = bottom + 28;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">`,
    "<title>Toolwright beside its peers, as ratios on a log scale</title>",
    `<style>${STYLE}</style>`,
    `<rect class="page" width="${WIDTH}" height="${height}" rx="6"/>`,
    text(even - 8, TOP - 8, "← slower or larger", "end", "soft"),
    text(even + 8, TOP - 8, "faster or smaller →", "start", "soft"),
    ...grid,
    ...rows,
    "</svg>\n",
  ].join("\n");
}

function text(x: number, y: number, content: string, anchor: "start" | "middle" | "end", style?: "soft"): string {
  return `<text${style ? ` class="${style}"` : ""} x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;
}
