// Only ever imported, never `lazy`, so that a package and its capabilities share one class.
import type * as declared from "@intloom/utils";

export class LoomError<Code extends string = string> extends Error implements declared.LoomError<Code> {
  override readonly name: string = "LoomError";
  readonly code: Code;
  readonly retryable: boolean;

  constructor(code: Code, message: string, { retryable, cause }: declared.LoomErrorOptions = {}) {
    super(message, { cause });
    this.code = code;
    this.retryable = retryable ?? false;
  }

  /** Unlike `instanceof`, this runs no trap of a proxy, so it cannot throw. */
  static is(value: unknown): value is LoomError {
    return typeof value === "object" && value !== null && #brand in value;
  }

  static from<Code extends string>(cause: unknown, like: declared.ErrorDefinition & { code: Code }): LoomError<Code> {
    if (LoomError.is(cause) && cause.code === like.code) return cause as LoomError<Code>;
    return new LoomError(like.code, like.message, { retryable: like.retryable, cause });
  }

  #brand(): void {}
}
