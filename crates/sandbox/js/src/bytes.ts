/** Any buffer or view as bytes, without a copy. */
export function bytesOf(source: unknown): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer || source instanceof SharedArrayBuffer) return new Uint8Array(source);
  throw new TypeError("expected an ArrayBuffer or a typed array; for text, use new TextEncoder().encode(text)");
}
