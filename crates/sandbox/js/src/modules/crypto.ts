import host from "toolwright:host";
import { bytesOf } from "../bytes.ts";
import { wellFormed } from "../text.ts";

const MOST_RANDOM_BYTES = 65_536;

const NEED_KEYS =
  "decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey".split(" ");

const subtle = { digest, ...Object.fromEntries(NEED_KEYS.map((name) => [name, () => refuse(name)])) };

export const crypto = { getRandomValues, randomUUID, subtle };

function getRandomValues<View extends ArrayBufferView>(array: View): View {
  if (!ArrayBuffer.isView(array) || !/int/i.test(Object.prototype.toString.call(array))) {
    throw new DOMException("getRandomValues takes a typed array of integers", "TypeMismatchError");
  }
  if (array.byteLength > MOST_RANDOM_BYTES) {
    throw new DOMException(`getRandomValues fills at most ${MOST_RANDOM_BYTES} bytes at once`, "QuotaExceededError");
  }
  bytesOf(array).set(host.randomBytes(array.byteLength));
  return array;
}

function randomUUID(): string {
  const bytes = host.randomBytes(16);
  // The bits that say "version 4" and "variant 1".
  bytes[6] = (bytes[6]! & 0x0f) | 0x40;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

async function digest(algorithm: string | { name: string }, data: unknown): Promise<ArrayBuffer> {
  const name = wellFormed(typeof algorithm === "object" ? algorithm.name : algorithm);
  const hash = host.createHasher(name.toUpperCase())?.(bytesOf(data), true);
  if (hash) return hash;
  throw new DOMException(`there is no digest "${name}": use SHA-256, SHA-384, SHA-512 or SHA-1`, "NotSupportedError");
}

async function refuse(method: string): Promise<never> {
  throw new DOMException(`crypto.subtle.${method} is not available: there is only \`digest\``, "NotSupportedError");
}
