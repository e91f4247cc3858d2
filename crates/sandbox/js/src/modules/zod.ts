// A module that imports itself gets its own namespace for free, where a bundler would build one getter at a time.
import * as z from "toolwright:zod";
import { locales as bundled } from "zod";

export * from "zod";
export { z, z as default };

export const locales: object = new Proxy(bundled, {
  get(target, name): unknown {
    if (typeof name === "symbol" || name in target) return Reflect.get(target, name);
    throw new RangeError(`z.locales.${name} is not available: Zod's messages are in English unless you give your own`);
  },
});
