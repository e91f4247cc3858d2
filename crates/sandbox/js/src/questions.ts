// The shapes of what Code asks a person, and of what it is told.
import * as z from "toolwright:zod";

const filled = z.string().min(1);
const description = z.string().optional();

export const userAskQuestionsSchema = z
  .array(
    z.strictObject({
      id: filled,
      question: filled,
      description,
      options: z.array(z.strictObject({ id: filled, label: filled, description })).optional(),
      isSkippable: z.boolean(),
    }),
  )
  .min(1);

const skipped = z.strictObject({ questionId: filled, isSkipped: z.literal(true) });
const answer = z.string().refine((text) => text.trim() !== "", "an answer cannot be blank");
const answered = z.strictObject({ questionId: filled, isSkipped: z.literal(false), answer });

export const userAnswerQuestionsSchema = z.array(z.discriminatedUnion("isSkipped", [skipped, answered]));
export const userAskConfirmationSchema = z.strictObject({ context: filled });
export const userAnswerConfirmationSchema = z.strictObject({
  isConfirmed: z.boolean(),
  feedback: z.string().optional(),
});
