import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import type { Question } from "../api/runs.ts";
import { useAction } from "../api/use-action.ts";
import type { JsonObject } from "../api/values.ts";
import { Choice, type Fields, Form } from "../ui/form.tsx";
import { ProblemNotice } from "../ui/notice.tsx";

interface QuestionsFormProps {
  questions: Question[];
  send(answers: JsonObject[]): Promise<void>;
  children: ComponentChildren;
}

export function QuestionsForm({ questions, send, children }: QuestionsFormProps) {
  const action = useAction();
  const answers = (fields: Fields) =>
    questions.map(({ id: questionId, isSkippable, options }, index): JsonObject => {
      const answer = options?.[Number(fields.text(`option-${index}`))]?.label ?? fields.raw(`text-${index}`);
      return isSkippable && !answer.trim() ? { questionId, isSkipped: true } : { questionId, isSkipped: false, answer };
    });
  return (
    <Form class="questions" onSubmit={(fields) => action.run(() => send(answers(fields)))}>
      <div class="review stack loose">
        {children}
        {questions.map((question, index) => (
          <QuestionField key={question.id} question={question} index={index} />
        ))}
      </div>
      <div class="decision">
        <ProblemNotice problem={action.problem} />
        <button class="button primary" aria-busy={action.isBusy}>
          Send the answer
        </button>
      </div>
    </Form>
  );
}

function QuestionField({ question, index }: { question: Question; index: number }) {
  const { options = [], isSkippable, description, mask } = question;
  const [chosen, choose] = useState(options.length > 0 ? undefined : "own");
  const id = useId();
  const choices = [
    ...options.map((option, position) => ({ value: String(position), label: option.label, hint: option.description })),
    { value: "own", label: "Something else" },
    ...(isSkippable ? [{ value: "skip", label: "Skip this" }] : []),
  ];
  const own = { name: `text-${index}`, required: !isSkippable, "aria-labelledby": id };
  return (
    <fieldset class="stack tight">
      <legend id={id} class="prose question">
        {question.question}
      </legend>
      {description && <p class="prose muted">{description}</p>}
      {options.length > 0 &&
        choices.map((choice) => (
          <Choice
            key={choice.value}
            {...choice}
            name={`option-${index}`}
            isRequired={!isSkippable}
            isChosen={chosen === choice.value}
            onChoose={() => choose(choice.value)}
          />
        ))}
      {chosen === "own" &&
        (mask === undefined ? <textarea rows={2} {...own} /> : <input type="password" autocomplete="off" {...own} />)}
      {mask !== undefined && <p class="hint">This is a secret. It is stored encrypted until the run ends.</p>}
      {isSkippable && options.length === 0 && <p class="hint">Leave it empty to skip it.</p>}
    </fieldset>
  );
}
