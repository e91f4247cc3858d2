// The logger of `@intloom/utils`. It writes through the console, to the call's captured logs.
import type { LogFields, Logger, LogLevel } from "@intloom/utils";

export const logLevels = Object.freeze({ debug: 20, info: 30, warn: 40, error: 50, fatal: 60 });

export const silentLogger: Logger = Object.freeze({
  ...atEachLevel(() => {}),
  child: () => silentLogger,
  isLevelEnabled: () => false,
  assertHealthy() {},
});

const stepLogger = createLogger({});
const scopes: { logger: Logger }[] = [];

export function getLogger(): Logger {
  return scopes.at(-1)?.logger ?? stepLogger;
}

/** The engine cannot follow a chain of promises, so until `work` settles its logger is that of the whole call. */
export function withLogger<Result>(logger: Logger, work: () => Result): Result {
  const scope = { logger };
  const leave = (): unknown => scopes.splice(scopes.indexOf(scope), 1);
  scopes.push(scope);
  let result: Result | undefined;
  try {
    return (result = work());
  } finally {
    if (result instanceof Promise) result.then(leave, leave);
    else leave();
  }
}

function createLogger(context: LogFields): Logger {
  return Object.freeze({
    ...atEachLevel((level, event, fields) => {
      const all = { ...context, ...fields };
      console[level === "fatal" ? "error" : level]("%s", event, ...(Object.keys(all).length > 0 ? [all] : []));
    }),
    child: (more: LogFields) => createLogger({ ...context, ...more }),
    isLevelEnabled: (level: LogLevel) => Object.hasOwn(logLevels, level),
    assertHealthy() {},
  });
}

function atEachLevel(write: (level: LogLevel, event: string, fields?: LogFields) => void): Pick<Logger, LogLevel> {
  const methods = Object.keys(logLevels).map((level) => [level, write.bind(undefined, level as LogLevel)]);
  return Object.fromEntries(methods) as Pick<Logger, LogLevel>;
}
