// The operations that the console uses, each as its input and its result.
import type * as catalog from "./catalog.ts";
import type * as data from "./data.ts";
import type * as oversight from "./oversight.ts";
import type * as runs from "./runs.ts";
import type { Json, JsonObject, Role, Timestamp } from "./values.ts";

export type OperationName = keyof Operations;
export type Input<Name extends OperationName> = Operations[Name][0];
export type Result<Name extends OperationName> = Operations[Name][1];

type Nothing = Record<string, never>;
type Page = { limit?: number; cursor?: string };
type More = { nextCursor?: string };
type OneRun = { run: runs.Run };
type Halting = [{ name?: string; reason?: string }, { halts: oversight.Halt[] }];
type StorageQuery = Page & { flowName?: string; stageName?: string };
type Trial = { revision?: number; dryRun?: boolean; mocks?: Json };

/** Scripts and workflows are released alike, and differ in what their id is called. */
export interface EntryOperations {
  status: [object, catalog.EntryStatus];
  source: [{ revision?: number }, catalog.Source];
  test: [{ revision: number; replay?: number }, catalog.TestReport];
  promote: [
    { revision: number; mode: catalog.PromotionMode; percent?: number; reason?: string; askFirst?: boolean },
    catalog.Promotion,
  ];
  rollback: [
    { targetRevision?: number; expectedCurrentRevision?: number; reason?: string },
    { liveRevision: number; previousRevision: number },
  ];
}

interface Operations {
  console_sign_in: [Nothing, { token: string; expiresAt: Timestamp }];
  sign_out: [Nothing, object];
  status: [Nothing, { service: { version: string; scope: string } }];
  tool_list: [{ limit: number }, { role: Role }];

  approval_list: [{ id?: string }, { approvals: oversight.Approval[]; hasMore: boolean }];
  approval_decide: [
    { id: string; approved: boolean; reason?: string; waitMs: number },
    { promotion: catalog.Promotion } | OneRun,
  ];
  question_list: [Page, More & { runs: runs.Run[] }];
  answer_ask: [{ runId: string; actionId: string; answer: Json; waitMs: number }, OneRun];
  signal_run: [{ runId: string; signalName: string; stepId: string; payload?: string; waitMs: number }, OneRun];

  script_list: [{ filter?: string }, { scripts: (catalog.Standing & { scriptId: string; tool?: string })[] }];
  list_workflows: [Nothing, { workflows: (catalog.Standing & { flowName: string })[] }];
  script_execute: [Trial & { scriptId: string; input: Json; command?: string }, runs.CallResult | OneRun];
  workflow_execute: [
    Trial & { flowName: string; intent: string; waitMs?: number },
    OneRun & { effects?: runs.DryEffect[] },
  ];
  revision_diff: [{ name: string; from?: number; to: number }, catalog.RevisionDiff];
  call_stats: [{ name: string; hours: number }, catalog.CallStats];
  call_list: [Page & { name: string; failed?: boolean }, More & { calls: runs.Call[] }];
  entry_dependents: [{ name: string }, { dependents: { entry: string; kind: catalog.EntryKind; revision: number }[] }];
  case_pin: [{ callId: string; output?: Json; mocks?: Json }, { entry: string; live?: catalog.CaseResult }];
  case_unpin: [{ callId: string }, object];

  list_runs: [Page & { flowName?: string; status?: runs.RunStatus }, More & { runs: runs.Run[] }];
  get_run: [{ runId: string }, OneRun];
  run_graph: [{ runId: string }, runs.RunGraph];
  trace: [{ id: string; limit?: number; before?: number }, runs.Trace];
  cancel_run: [{ runId: string; reason?: string }, OneRun];
  retry_run: [{ runId: string; waitMs: number }, OneRun];

  readmodel_list: [Nothing, { readModels: data.ReadModel[] }];
  readmodel_query: [
    Page & { id: string; key?: string; where?: JsonObject; orderBy?: string },
    More & { rows: data.Row[] },
  ];
  list_artifacts: [StorageQuery, { artifacts: data.StoredPage }];
  list_records: [StorageQuery, { records: data.StoredPage }];
  get_artifact: [{ artifactId: string }, { artifact: data.StoredItem | null }];
  get_record: [{ recordId: string }, { record: data.StoredItem | null }];

  usage: [Nothing, oversight.Usage];
  halt: Halting;
  unhalt: Halting;
  audit_list: [Page & { name?: string }, More & { entries: oversight.AuditEntry[] }];
  token_list: [Nothing, { tokens: oversight.Token[] }];
  token_create: [{ role: Role; label?: string; expiresAt?: Timestamp }, { id: string; token: string }];
  token_revoke: [{ id: string }, object];
  secret_list: [Nothing, { secrets: oversight.Secret[] }];
  secret_set: [{ name: string; value: string; hosts: string[]; inBody: boolean }, object];
  secret_remove: [{ name: string }, object];
}
