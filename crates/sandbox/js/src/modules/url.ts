import host, { type UrlParts } from "toolwright:host";
import { pairsOf } from "../pairs.ts";
import { wellFormed } from "../text.ts";

type Pair = [name: string, value: string];

const WRITABLE_PARTS = [
  "href",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
] as const;

/** Gives `params` the pairs of a URL's query, and tells it how to write changes back. */
let attach: (params: URLSearchParams, query: string, onChange: (query: string) => void) => void;

export class URL {
  #parts: UrlParts;
  #searchParams: URLSearchParams | undefined;

  constructor(url: unknown, base?: unknown) {
    this.#parts = parse(url, base) ?? refuse(url);
  }

  static canParse(url: unknown, base?: unknown): boolean {
    return parse(url, base) !== undefined;
  }

  static parse(url: unknown, base?: unknown): URL | null {
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  static {
    for (const part of WRITABLE_PARTS) {
      Object.defineProperty(this.prototype, part, {
        configurable: true,
        enumerable: true,
        get(this: URL): string {
          return this.#parts[part];
        },
        set(this: URL, value: unknown): void {
          this.#change(part, wellFormed(value));
          this.#attachSearchParams();
        },
      });
    }
  }

  get origin(): string {
    return this.#parts.origin;
  }

  get searchParams(): URLSearchParams {
    if (!this.#searchParams) {
      this.#searchParams = new URLSearchParams();
      this.#attachSearchParams();
    }
    return this.#searchParams;
  }

  get [Symbol.toStringTag](): string {
    return "URL";
  }

  toString(): string {
    return this.#parts.href;
  }

  toJSON(): string {
    return this.#parts.href;
  }

  #change(part: string, value: string): void {
    this.#parts = host.changeUrl(this.#parts.href, part, value) ?? refuse(value);
  }

  #attachSearchParams(): void {
    if (this.#searchParams) attach(this.#searchParams, this.#parts.search, (query) => this.#change("search", query));
  }
}

export class URLSearchParams {
  #pairs: Pair[];
  #onChange: ((query: string) => void) | undefined;

  constructor(init: unknown = "") {
    this.#pairs =
      typeof init === "object" && init !== null
        ? pairsOf(init).map(([name, value]) => [wellFormed(name), wellFormed(value)])
        : parseQuery(wellFormed(init));
  }

  static {
    attach = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  get size(): number {
    return this.#pairs.length;
  }

  get [Symbol.toStringTag](): string {
    return "URLSearchParams";
  }

  get(name: unknown): string | null {
    return this.#pairs.find(matching(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#pairs.filter(matching(name)).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(matching(name, value));
  }

  append(name: unknown, value: unknown): void {
    this.#pairs.push([wellFormed(name), wellFormed(value)]);
    this.#changed();
  }

  set(name: unknown, value: unknown): void {
    const matches = matching(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = wellFormed(value);
    this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair));
    this.#changed();
  }

  delete(name: unknown, value?: unknown): void {
    const matches = matching(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#changed();
  }

  sort(): void {
    this.#pairs.sort(([left], [right]) => Number(left > right) - Number(left < right));
    this.#changed();
  }

  forEach(visit: (value: string, name: string, params: this) => void, thisArgument?: unknown): void {
    for (const [name, value] of this) visit.call(thisArgument, value, name, this);
  }

  *entries(): Generator<Pair> {
    for (let at = 0, pair; (pair = this.#pairs[at]); at++) yield [...pair];
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  toString(): string {
    return host.serializeQuery(this.#pairs);
  }

  #changed(): void {
    this.#onChange?.(this.toString());
  }
}

function parse(url: unknown, base: unknown): UrlParts | undefined {
  return host.parseUrl(wellFormed(url), base === undefined ? undefined : wellFormed(base));
}

function refuse(url: unknown): never {
  throw new TypeError(`Invalid URL: ${JSON.stringify(String(url))}`);
}

function parseQuery(query: string): Pair[] {
  return host.parseQuery(query.startsWith("?") ? query.slice(1) : query);
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const [wantedName, wantedValue] = [wellFormed(name), wellFormed(value)];
  return (pair) => pair[0] === wantedName && (value === undefined || pair[1] === wantedValue);
}
