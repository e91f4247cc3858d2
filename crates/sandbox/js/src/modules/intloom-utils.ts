// What `import ... from "@intloom/utils"` gives. Its types are in intloom.d.ts.
import type * as declared from "@intloom/utils";
import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";

export { getLogger, logLevels, silentLogger, withLogger } from "../logger.ts";
export { LoomError };

/** Its length divides 256, so a random byte picks from it evenly. */
const ID_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
const LONGEST_ID = 65_536;

export const isLoomError: typeof declared.isLoomError = LoomError.is;

export function defineErrorCatalog<Code extends string>(
  definitions: Record<Code, declared.ErrorDefinition>,
): declared.ErrorCatalog<Code> {
  const create: declared.ErrorCatalog<Code>["create"] = (code, { message, retryable, cause } = {}) => {
    if (!Object.hasOwn(definitions, code)) {
      throw new TypeError(`the catalog has no error \`${code}\`, only ${Object.keys(definitions).join(", ")}`);
    }
    const usual = definitions[code];
    return new LoomError(code, message ?? usual.message, { retryable: retryable ?? usual.retryable, cause });
  };
  return {
    definitions,
    create,
    wrap: (code, cause, overrides) => create(code, { ...overrides, cause }),
    throw(code, overrides) {
      throw create(code, overrides);
    },
    is: (value): value is LoomError<Code> => LoomError.is(value) && Object.hasOwn(definitions, value.code),
  };
}

export const generateId: typeof declared.generateId = (prefix, size = 21) => {
  if (typeof prefix !== "string" || !/^\S+$/.test(prefix)) {
    throw new LoomError("INVALID_ID_PREFIX", 'the prefix of an id is one word, as in generateId("ITEM")');
  }
  if (!Number.isInteger(size) || size < 1 || size > LONGEST_ID) {
    throw new LoomError("INVALID_ID_SIZE", `the size of an id is a whole number from 1 to ${LONGEST_ID}`);
  }
  return `${prefix}-${Array.from(host.randomBytes(size), (byte) => ID_ALPHABET[byte % ID_ALPHABET.length]).join("")}`;
};

export const generateRunId: typeof declared.generateRunId = (date = new Date()) =>
  generateId(`RUN-${date.toISOString().replace(/[-:.]/g, "")}`);

export const openLog = withoutLogFiles("openLog");
export const readLog = withoutLogFiles("readLog");
export const followLog = withoutLogFiles("followLog");

function withoutLogFiles(name: string): () => never {
  return () => {
    throw new Error(`\`${name}\` is not available, because a package has no log files: write to \`getLogger()\``);
  };
}
