// A promise costs this engine as much as a small tool does, so the prelude makes one only when it has to wait.

export type Eventual<Value> = Value | Promise<Value>;

/** Calls `next` at once, unless `value` is still to come. */
export function after<Value, Next>(value: Eventual<Value>, next: (value: Value) => Eventual<Next>): Eventual<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
