import host from "toolwright:host";

/** `Date` on the call's clock, with no way back to the constructor that reads the real one. */
export function createDate(): unknown {
  const Native = globalThis.Date;

  function Date(...parts: unknown[]): unknown {
    if (!new.target) return new Native(host.now()).toString();
    return Reflect.construct(Native, parts.length > 0 ? parts : [host.now()], new.target);
  }

  Native.prototype.constructor = Date;
  return Object.assign(Date, { prototype: Native.prototype, now: host.now, parse: Native.parse, UTC: Native.UTC });
}
