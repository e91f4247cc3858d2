import type { StageStateInitializer } from "@intloom/workflow-sdk";
import type { State } from "../schemas/entry.ts";

const initialize: StageStateInitializer<State> = ({ runId, intent }) => ({
  runId,
  change: intent,
  recent: [],
  draft: null,
  objections: [],
  failedChecks: 0,
});

export default initialize;
