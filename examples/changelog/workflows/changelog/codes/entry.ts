import type { CodeExecutionAccess, ProjectAccess, StepResult } from "@intloom/workflow-sdk";
import type { State } from "../schemas/entry.ts";

type Access = CodeExecutionAccess<State>;

const FILE = "CHANGELOG.md";
const HEADING = /^## Unreleased(\r?\n)+/m;
const MOST_FAILED_CHECKS = 3;

export async function read(_input: null, access: Access): Promise<StepResult> {
  const lines = (await readChangelog(access)).split(/\r?\n/);
  await amend(access, { recent: lines.filter((line) => line.startsWith("- ")).slice(0, 10) });
  return { outcome: "ready" };
}

export async function check(_input: null, access: Access): Promise<StepResult> {
  const { draft, failedChecks } = access.state.value!;
  const objections = draft ? await faultsOf(draft.text, access) : ["No draft was saved."];
  if (objections.length > 0 && failedChecks + 1 === MOST_FAILED_CHECKS) {
    throw new Error(`${MOST_FAILED_CHECKS} drafts failed the check. The last: ${objections.join(" ")}`);
  }
  await amend(access, { objections, failedChecks: objections.length > 0 ? failedChecks + 1 : 0 });
  return { outcome: objections.length > 0 ? "failed" : "passed" };
}

export async function approve(_input: null, access: Access): Promise<StepResult> {
  const question = `Add this to ${FILE}? To have it redrafted, say no and why.\n\n${lineOf(access)}`;
  const { isConfirmed, feedback } = await access.interaction.confirm(question);
  if (isConfirmed) return { outcome: "approved" };
  if (!feedback?.trim()) return { outcome: "dropped" };
  await amend(access, { objections: [feedback] });
  return { outcome: "revise" };
}

export async function publish(_input: null, access: Access): Promise<StepResult> {
  const { runId, change, draft } = access.state.value!;
  // Read again: the person may have taken a week.
  const changelog = await readChangelog(access);
  const newline = changelog.includes("\r\n") ? "\r\n" : "\n";
  await projectOf(access).write(
    FILE,
    changelog.replace(HEADING, (heading) => heading + lineOf(access) + newline),
  );
  const payload = { flowName: "changelog", stageName: "write", data: { change, entry: draft } };
  await access.storage.commit([{ type: "append_record", id: runId, payload }]);
  return { outcome: "published" };
}

async function faultsOf(text: string, access: Access): Promise<string[]> {
  const { exitCode, stdout, stderr } = await projectOf(access).run({ command: "sh", args: ["check-entry.sh", text] });
  if (exitCode === 0) return [];
  if (stdout === "") throw new Error(`check-entry.sh could not check the entry: ${stderr}`);
  return stdout.trimEnd().split("\n");
}

async function readChangelog(access: Access): Promise<string> {
  const changelog = await projectOf(access).read(FILE);
  if (!HEADING.test(changelog)) throw new Error(`${FILE} needs the heading "## Unreleased"`);
  return changelog;
}

function projectOf({ project }: Access): ProjectAccess {
  if (!project) throw new Error(`start Toolwright with --project, and the folder that has ${FILE}`);
  return project;
}

function lineOf({ state }: Access): string {
  const { kind, text } = state.value!.draft!;
  return `- ${kind}: ${text}`;
}

function amend({ state }: Access, changes: Partial<State>): Promise<void> {
  return state.update({ ...state.value!, ...changes });
}
