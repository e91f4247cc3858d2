// The part of `node:crypto` that needs no keys.
import { crypto } from "toolwright:crypto";
import host from "toolwright:host";
import { bytesOf } from "../bytes.ts";
import { wellFormed } from "../text.ts";

export const { randomUUID } = crypto;

export function createHash(algorithm: string): Hash {
  if (typeof algorithm !== "string") throw new TypeError('createHash takes the name of a digest, such as "sha256"');
  const feed = host.createHasher(wellFormed(algorithm).replace(/^sha-?/i, "SHA-"));
  if (!feed) throw new Error(`there is no digest "${algorithm}": use sha256, sha384, sha512 or sha1`);
  return new Hash(feed);
}

export default { createHash, randomUUID };

type Feed = NonNullable<ReturnType<typeof host.createHasher>>;

class Hash {
  #feed: Feed | undefined;

  constructor(feed: Feed) {
    this.#feed = feed;
  }

  update(data: string | ArrayBufferView, encoding?: string): this {
    if (typeof data !== "string" && !ArrayBuffer.isView(data)) {
      throw new TypeError("a hash is updated with a string or a typed array; for other data, use JSON.stringify");
    }
    this.#take(typeof data === "string" ? decode(data, encoding ?? "utf8") : bytesOf(data), false);
    return this;
  }

  digest(encoding?: string): string | Digest {
    const digest = new Digest(this.#take(new Uint8Array(), true)!);
    return encoding === undefined || encoding === "buffer" ? digest : digest.toString(encoding);
  }

  #take(bytes: Uint8Array, last: boolean): ArrayBuffer | undefined {
    const feed = this.#feed;
    if (!feed) throw new Error("this hash has given its digest: call createHash again");
    if (last) this.#feed = undefined;
    return feed(bytes, last);
  }
}

/** Node gives a `Buffer`, and a plain array would answer `.toString("hex")` with something else. */
class Digest extends Uint8Array {
  override toString(encoding = "utf8"): string {
    const binary = String.fromCharCode(...this);
    switch (encoding.toLowerCase()) {
      case "hex":
        return Array.from(this, (byte) => byte.toString(16).padStart(2, "0")).join("");
      case "base64":
        return btoa(binary);
      case "base64url":
        return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
      default:
        throw new TypeError(`a digest cannot be written as "${encoding}": use hex, base64 or base64url`);
    }
  }
}

function decode(text: string, encoding: string): Uint8Array {
  switch (encoding.toLowerCase()) {
    case "utf8":
    case "utf-8":
      return host.encodeUtf8(wellFormed(text));
    case "hex":
      if (text.length % 2 === 1 || /[^\da-f]/i.test(text)) throw new TypeError("the text to hash is not hex");
      return Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
    case "base64":
    case "base64url":
      return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    default:
      throw new TypeError(`text cannot be hashed as "${encoding}": use utf8, hex, base64 or base64url`);
  }
}
