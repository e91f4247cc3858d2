/** The functions that the worker implements in Rust. Scripts cannot import this module. */
declare const host: {
  /** Evaluates one of `src/modules` and returns its exports. */
  load(name: string): unknown;
  /** Milliseconds since 1970. It moves only when a host call returns. */
  now(): number;
  random(): number;
  randomBytes(count: number): Uint8Array;
  /** Until it is given `undefined`, time, chance and host calls throw an error that gives this reason. */
  seal(reason: string | undefined): void;
  log(level: "debug" | "info" | "warn" | "error", message: string): void;
  /** Starts a host call, given its request as JSON, and returns its id. */
  request(kind: string, request: string): number;
  cancel(id: number): void;
  /** Keeps later calls out of this context. */
  retire(): void;
  /** Reports the stage's State as JSON, or that it has been cleared. */
  writeState(json: string | undefined): void;
  /** `judge` is asked about whatever is not plainly JSON. It throws, or else says whether that is an array. */
  encode(
    value: unknown,
    refusesUndefined: boolean,
    deepest: number,
    judge: (value: unknown, path: string[], doubt: Doubt) => boolean,
  ): string;
  /** Ends the call if an output of this length passes the limit. */
  checkOutputLength(length: number): void;
  readonly longestOutput: number;
  readonly deepestValue: number;

  parseUrl(url: string, base: string | undefined): UrlParts | undefined;
  changeUrl(href: string, part: string, value: string): UrlParts | undefined;
  parseQuery(query: string): [string, string][];
  serializeQuery(pairs: [string, string][]): string;
  encodeUtf8(text: string): Uint8Array<ArrayBuffer>;
  createDecoder(label: string, fatal: boolean, ignoreBom: boolean): Decoder | undefined;
  /** The function gives the digest when it is told that it has had the last of the data. */
  createHasher(algorithm: string): ((data: Uint8Array, last: boolean) => ArrayBuffer | undefined) | undefined;
  /** Takes the locale and the options as JSON. */
  createCollator(settings: string): (left: string, right: string) => number;
};

export type Doubt = "kind" | "cycle" | "depth";

export interface UrlParts {
  href: string;
  origin: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
}

export interface Decoder {
  encoding: string;
  /** Returns nothing if the decoder is fatal and the bytes are malformed. */
  decode(bytes: Uint8Array, last: boolean): string | undefined;
}

export default host;
