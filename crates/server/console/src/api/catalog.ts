// Entries, their revisions and their releases.
import type { AuditEntry, Halt } from "./oversight.ts";
import type { Call } from "./runs.ts";
import type { Json, JsonObject, Problem, Timestamp } from "./values.ts";

export type EntryKind = "script" | "workflow";

export interface Standing {
  liveRevision: number | null;
  latestRevision: number | null;
  description?: string;
  halted?: boolean;
  canaryRevision?: number;
  shadowRevision?: number;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema: JsonObject;
  annotations: Record<"readOnlyHint" | "destructiveHint" | "idempotentHint" | "openWorldHint", boolean>;
}

export interface Source {
  revision: number;
  sourceFiles: Record<string, string>;
  cases: string[];
  contract?: { inputSchema: JsonObject; examples: { input: Json }[]; callers: string[] | null; grants?: JsonObject };
  tools: Tool[];
}

export type RevisionState = "draft" | "shadow" | "canary" | "live" | "retired" | "rolled_back";

export interface Revision {
  revision: number;
  state: RevisionState;
  calls: number;
  failures: number;
  createdAt: Timestamp;
  createdBy: string;
  withdrawal?: { at: Timestamp; reason: string; failedCalls: string[] };
}

export interface Trigger {
  cron?: string;
  timezone?: string;
  nextAt?: Timestamp;
  webhook?: string;
  path?: string;
  hasSecret?: boolean;
  event?: string;
}

export interface EntryStatus {
  liveRevision: number | null;
  latestRevision: number;
  canary?: { revision: number; percent: number; climbsAfter?: number; calls: number; failures: number };
  shadow?: Replay & { revision: number };
  watch?: { calls: number; failures: number };
  halted: boolean;
  halt?: Halt;
  triggers?: Trigger[];
  revisions: Revision[];
  recentFailures: Call[];
  pinnedCalls: string[];
  history: AuditEntry[];
}

export interface Replay {
  same: number;
  different: number;
  skipped: number;
  diffs: { callId: string; input: Json; message: string; expected: Json; actual: Json }[];
}

export interface CaseResult {
  name: string;
  ok: boolean;
  message?: string;
  expected?: Json;
  actual?: Json;
  error?: Problem;
}

export interface TestReport {
  passed: number;
  failed: number;
  cases: CaseResult[];
  replay?: Replay;
}

export interface Reason {
  code: string;
  severity: "error" | "warning";
  message: string;
}

export type PromotionMode = "live" | "canary" | "shadow";

export interface Promotion {
  status: PromotionMode | "pending_approval" | "refused";
  revision: number;
  percent?: number;
  reasons: Reason[];
  approvalId?: string;
  failedCases?: CaseResult[];
}

export interface Patch {
  name: string;
  /** The hunks of a unified diff. */
  diff: string;
}

export interface RevisionDiff {
  from: number | null;
  to: number;
  source: Patch[];
  schemas: Patch[];
  grants: string;
}

export interface Bucket {
  at: Timestamp;
  revision: number;
  calls: number;
  failures: number;
  meanMs: number;
  slowestMs: number;
}

export interface CallStats {
  from: Timestamp;
  to: Timestamp;
  bucketMs: number;
  buckets: Bucket[];
}
