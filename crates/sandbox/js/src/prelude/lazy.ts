import host from "toolwright:host";

/** The modules that most calls never need. Each is loaded on first use, which keeps a new context cheap. */
export interface LazyModules {
  abort: typeof import("toolwright:abort");
  clone: typeof import("toolwright:clone");
  crypto: typeof import("toolwright:crypto");
  encoding: typeof import("toolwright:encoding");
  http: typeof import("toolwright:http");
  inspect: typeof import("toolwright:inspect");
  "intloom-sdk": typeof import("toolwright:intloom-sdk");
  "json-schema": typeof import("toolwright:json-schema");
  locale: typeof import("toolwright:locale");
  "one-field": typeof import("toolwright:one-field");
  url: typeof import("toolwright:url");
}

const loaded: Partial<LazyModules> = {};

export function lazy<Name extends keyof LazyModules>(name: Name): LazyModules[Name] {
  return (loaded[name] ??= host.load(`toolwright:${name}`) as LazyModules[Name]);
}

/** Defines `target[key]` as an export of a module that is not loaded until the property is read. */
export function defineLazily<Name extends keyof LazyModules>(
  target: object,
  key: string,
  module: Name,
  exported: keyof LazyModules[Name],
): void {
  Object.defineProperty(target, key, {
    configurable: true,
    get: () => lazy(module)[exported],
    set(this: object, value: unknown) {
      Object.defineProperty(this, key, { value, writable: true, configurable: true });
    },
  });
}
