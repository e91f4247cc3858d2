// The global `fetch`, which acts for whichever function is running. All else about HTTP is loaded on first use.
import type { FetchOptions } from "../http/fetch.ts";
import type { WireResponse } from "../http/response.ts";
import type { Grants } from "./capabilities.ts";
import { asNetworkError, denied, failed } from "./failure.ts";
import type { HostCall, Tenure } from "./functions/tenure.ts";
import { lazy } from "./lazy.ts";

let holder: { tenure: Tenure; grants: Grants } | undefined;

export function lendFetch(tenure: Tenure, grants: Grants): void {
  holder = { tenure, grants };
}

export async function fetch(input: unknown, options?: FetchOptions | null): Promise<unknown> {
  if (!holder || holder.tenure.isOver) {
    throw failed("`fetch` works only while a function that has `access` runs", "move it into `execute` or `handle`");
  }
  const { tenure, grants } = holder;
  return lazy("http").fetchThrough(
    (request, host, signal) => {
      // Which hosts a grant covers is for the host to say.
      if (!grants.http) throw denied("fetch", `http: [${JSON.stringify(host)}]`);
      const json = JSON.stringify(request);
      const call: HostCall = { kind: "http", json, operation: "droppable", toError: asNetworkError, signal };
      return tenure.perform("droppable", () => tenure.callHost(call), { mayBeCaught: true }) as Promise<WireResponse>;
    },
    input,
    options,
  );
}
