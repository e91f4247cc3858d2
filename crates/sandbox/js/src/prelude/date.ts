import host from "toolwright:host";

/** `Date` on the call's clock, with no way back to the constructor that reads the real one. */
export function createDate(): unknown {
  const Native = globalThis.Date;

  function OnTheCallsClock(...parts: unknown[]): unknown {
    if (!new.target) return new Native(host.now()).toString();
    return Reflect.construct(Native, parts.length > 0 ? parts : [host.now()], new.target);
  }

  Native.now = host.now;
  Native.prototype.constructor = OnTheCallsClock;
  return Object.defineProperties(OnTheCallsClock, Object.getOwnPropertyDescriptors(Native));
}
