// What an operator decides and keeps.
import type { CaseResult, Reason } from "./catalog.ts";
import type { CallToApprove } from "./runs.ts";
import type { Role, Timestamp } from "./values.ts";

export interface PromotionApproval {
  kind: "promotion";
  id: string;
  entry: string;
  revision: number;
  liveRevision: number | null;
  goal: { mode: "live" | "shadow" | "rollout" } | { mode: "canary"; percent: number };
  reasons: Reason[];
  passedCases: number;
  failedCases: CaseResult[];
  requestedBy: string;
  note: string | null;
  createdAt: Timestamp;
}

export interface CallApproval extends CallToApprove {
  kind: "call";
  id: string;
  runId: string;
  flowName: string;
  createdAt: Timestamp;
}

export type Approval = PromotionApproval | CallApproval;

export interface Halt {
  /** The entry, or `null` for the whole scope. */
  name: string | null;
  reason: string | null;
  by: string;
  at: Timestamp;
}

export interface AuditEntry {
  id: string;
  at: Timestamp;
  actor: string;
  action: string;
  entry?: string | null;
  revision: number | null;
  reason: string | null;
}

export interface Usage {
  quotas: Record<string, { used: number; limit: number }>;
  halts: Halt[];
}

export interface Token {
  id: string;
  role: Role;
  label: string | null;
  createdAt: Timestamp;
  expiresAt: Timestamp | null;
}

export interface Secret {
  name: string;
  hosts: string[];
  inBody: boolean;
  updatedAt: Timestamp;
}
