type Work = (index: number) => Promise<unknown>;

/** The median time in milliseconds of `count` turns of the work, one at a time. */
export async function medianMs(count: number, work: Work): Promise<number> {
  const times: number[] = [];
  for (let index = 0; index < count; index++) {
    const started = performance.now();
    await work(index);
    times.push(performance.now() - started);
  }
  return median(times);
}

/** How many turns of the work finish in a second, over `count` of them with `atOnce` under way. */
export async function perSecond(count: number, atOnce: number, work: Work): Promise<number> {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  const started = performance.now();
  await Promise.all(Array.from({ length: atOnce }, lane));
  return (count * 1000) / (performance.now() - started);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}
