import type { ComponentChildren } from "preact";
import { call } from "../api/client.ts";
import type { Json } from "../api/values.ts";
import { ConfirmationForm } from "./confirmation-form.tsx";
import type { Ask } from "./items.ts";
import { QuestionsForm } from "./questions-form.tsx";

interface AskFormProps {
  ask: Ask;
  onDone(what: "Answered" | "Approved" | "Rejected"): void;
  /** What goes above the question. */
  children?: ComponentChildren;
}

export function AskForm({ ask, onDone, children }: AskFormProps) {
  const send = (answer: Json) => call("answer_ask", { runId: ask.topRunId, actionId: ask.id, answer, waitMs: 0 });
  if (ask.kind === "user_ask_questions") {
    return (
      <QuestionsForm questions={ask.request} send={(answers) => send(answers).then(() => onDone("Answered"))}>
        {children}
      </QuestionsForm>
    );
  }
  return (
    <ConfirmationForm
      request={ask.request}
      send={(answer) => send(answer).then(() => onDone(answer.isConfirmed ? "Approved" : "Rejected"))}
    >
      {children}
    </ConfirmationForm>
  );
}
