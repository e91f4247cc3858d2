// Runs in every context before the script does. The worker drives a call through these exports.
import { installGlobals } from "../prelude/globals.ts";

installGlobals();

export { fold } from "../prelude/behavior/fold.ts";
export { describe, judgeInputs } from "../prelude/definition.ts";
export { circumstancesOf, codesOf, explain } from "../prelude/failure.ts";
export { concludeRejections, trackRejection } from "../prelude/functions/rejections.ts";
export { runFunction } from "../prelude/functions/run.ts";
export { interrupt } from "../prelude/functions/tenure.ts";
export { deliver } from "../prelude/host-calls.ts";
export { describePackage } from "../prelude/package.ts";
export { run } from "../prelude/script.ts";
