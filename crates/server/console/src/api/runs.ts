// Runs and calls, what they wait for, and what they did.
import type { Json, LogLine, Problem, Timestamp } from "./values.ts";

export const RUN_STATUSES = ["running", "waiting", "completed", "failed"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface Run {
  runId: string;
  flowName: string;
  /** 0 for YAML that came with its request. */
  revision: number;
  status: RunStatus;
  halted?: boolean;
  createdAt: Timestamp;
  updatedAt: Timestamp;
  execution: { source: string };
  trigger?: Record<string, string>;
  cursor?: { stageName: string; stepName: string };
  output?: string;
  result?: CallResult;
  lastError?: Problem;
  pendingActions: PendingAction[];
  pendingAgentCall?: { agentId: string; phase: "available" | "claimed" };
  parentRunId?: string;
}

export function hasEnded(run: Run): boolean {
  return run.status === "completed" || run.status === "failed";
}

export interface Question {
  id: string;
  question: string;
  isSkippable: boolean;
  description?: string;
  options?: { id: string; label: string; description?: string }[];
  /** Present if the answer is a secret. */
  mask?: string;
}

interface Wait<Kind, Request> {
  id: string;
  kind: Kind;
  request: Request;
  runId: string;
  flowName: string;
  cursor: { stageName: string; stepName: string };
  createdAt: Timestamp;
  expiresAt?: Timestamp;
}

export interface CallToApprove {
  entry: string;
  revision: number;
  tool: string | null;
  input: Json;
  reasons: string[];
}

export type Questions = Wait<"user_ask_questions", Question[]>;
export type Confirmation = Wait<"user_ask_confirmation", { context: string; content?: string; approvers?: string[] }>;
export type Signal = Wait<"signal", { signalName: string; prompt?: string }>;
export type PendingAction = Questions | Confirmation | Signal | Wait<"approval", CallToApprove>;

export interface DryEffect {
  kind: string;
  request: Json;
}

export interface CallResult {
  output: Json;
  revision: number;
  callId: string;
  logs?: LogLine[];
  effects?: DryEffect[];
  stopped?: Problem;
}

export interface Call {
  callId: string;
  revision: number;
  verdict: "succeeded" | "refused" | "failed";
  at: Timestamp;
  durationMs: number;
  input: Json;
  output?: Json;
  error?: Problem;
}

/** With no `durationMs`, it is under way or was abandoned. */
export interface Span {
  at: Timestamp;
  durationMs?: number;
  output?: Json;
  error?: Problem;
  logs?: LogLine[];
}

export interface TracedEffect extends Span, DryEffect {
  callId?: string;
  canaryError?: Problem;
}

export interface TracedStep extends Span {
  step: string;
  stage?: string;
  attempt: number;
  revision: number;
  input: Json;
  effects: TracedEffect[];
}

export interface Trace {
  entry: string;
  revision: number;
  runId?: string;
  steps: TracedStep[];
  earlierSteps: number;
  error?: Problem;
}

export interface GraphNode {
  stage: string;
  step: string;
  type: string;
  file: string;
  line: number;
  visits: number;
  state: "unvisited" | "active" | "succeeded" | "failed";
}

export interface GraphEdge {
  from: number;
  /** `null` is the end of the run. */
  to: number | null;
  label?: string;
  onError: boolean;
  /** How many times. */
  taken: number;
}

export interface RunGraph {
  nodes: GraphNode[];
  edges: GraphEdge[];
}
