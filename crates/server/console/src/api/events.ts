// A run's server-sent events. They are read with `fetch`, since an `EventSource` cannot send a token.
import { request } from "./client.ts";

export interface RunEvent {
  type: string;
  position?: number;
  /** Of a model's turn. */
  id?: string;
  text?: string;
}

interface Follower {
  /** Each time that the stream is opened. What was told without a position may then be told again. */
  onOpen(): void;
  onEvents(events: RunEvent[]): void;
}

const RETRY_MS = 2000;

/**
 * Follows a run until it ends, or until the function that is returned is called. A browser has only six connections
 * to a host, so a tab that is out of view gives its own up.
 */
export function followRun(runId: string, { onOpen, onEvents }: Follower): () => void {
  let position: number | undefined;
  let hasEnded = false;
  let attempt = new AbortController();

  async function read(signal: AbortSignal) {
    const headers = position === undefined ? undefined : { "last-event-id": String(position) };
    const { body } = await request(`runs/${encodeURIComponent(runId)}/events`, { headers, signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    let unfinished = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      const events = lines
        .filter((line) => line.startsWith("data:"))
        .map((line) => JSON.parse(line.slice(5)) as RunEvent);
      position = events.findLast((event) => event.position !== undefined)?.position ?? position;
      hasEnded ||= events.some(({ type }) => type === "run_ended");
      if (events.length > 0) onEvents(events);
    }
  }

  async function restart() {
    attempt.abort();
    const { signal } = (attempt = new AbortController());
    const isWanted = () => !signal.aborted && !hasEnded && !document.hidden;
    while (isWanted()) {
      // The page polls as well, and reports what goes wrong there.
      await read(signal).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  document.addEventListener("visibilitychange", restart);
  void restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    attempt.abort();
  };
}
