export async function ask(_input, { state, interaction }) {
  const answers = await interaction.askQuestions([
    {
      id: "payment",
      question: `When do we pay ${state.value.supplier}?`,
      isSkippable: false,
      options: [
        { id: "net30", label: "Within 30 days", description: "Our usual terms" },
        { id: "delivery", label: "On delivery", description: "For small suppliers" },
      ],
    },
    { id: "note", question: "Anything for the buyers to know?", isSkippable: true },
  ]);
  const given = answers.filter(({ isSkipped }) => !isSkipped).map(({ questionId, answer }) => [questionId, answer]);
  await state.update({ ...state.value, ...Object.fromEntries(given) });
  return { outcome: "answered" };
}

export async function save(_input, { state, storage }) {
  const payload = { flowName: "onboarding", stageName: state.value.supplier, data: state.value };
  await storage.commit([
    { type: "create_artifact", id: `terms/${state.value.supplier}`, payload },
    { type: "append_record", id: crypto.randomUUID(), payload },
  ]);
  return { outcome: "saved" };
}
