import type { InteractionAccess, UserAskQuestions } from "@intloom/workflow-sdk";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { asLoomError } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { encode } from "../json.ts";
import { lazy } from "../lazy.ts";
import { encodeOr, type Tenure } from "./tenure.ts";

const INVALID = "STEP_INTERACTION_INVALID";
const QUESTIONS = "[{ id, question, isSkippable, description?, options?: [{ id, label, description? }] }]";

/** Unlike the other capabilities, these throw at once when a request is wrong. */
export function createInteraction(tenure: Tenure): InteractionAccess {
  function ask<Answer>(kind: string, request: unknown): Promise<Answer> {
    tenure.check();
    if (tenure.isAsking) throw new LoomError(INVALID, "another question is open: `await` its answer first");
    const json = encodeOr(INVALID, "the question", request, encode);
    return tenure.perform("droppable", async () => {
      tenure.isAsking = true;
      try {
        const reply = await tenure.callHost({ kind, json, operation: "droppable", toError: asLoomError });
        return (reply as { answer: Answer }).answer;
      } finally {
        tenure.isAsking = false;
      }
    });
  }

  return Object.freeze<InteractionAccess>({
    askQuestions: (list) =>
      ask("questions", withUniqueIds(parse(lazy("intloom-sdk").userAskQuestionsSchema, list, QUESTIONS))),
    confirm: (context) =>
      ask("confirmation", parse(lazy("intloom-sdk").userAskConfirmationSchema, { context }, "some text")),
  });
}

function parse<Request>(schema: ZodType<Request>, request: unknown, shape: string): Request {
  const parsed = schema.safeParse(request);
  if (parsed.success) return parsed.data;
  throw new LoomError(INVALID, `this cannot be asked: ${listIssues(parsed.error)}. Give ${shape}`);
}

function withUniqueIds(questions: UserAskQuestions): UserAskQuestions {
  refuseRepeats(questions, "questions");
  for (const { id, options = [] } of questions) refuseRepeats(options, `options of \`${id}\``);
  return questions;
}

function refuseRepeats(items: { id: string }[], what: string): void {
  const seen = new Set<string>();
  for (const { id } of items) {
    if (seen.has(id)) throw new LoomError(INVALID, `two ${what} have the id \`${id}\`: give each its own`);
    seen.add(id);
  }
}
