import host, { type Decoder } from "toolwright:host";
import { bytesOf } from "../bytes.ts";
import { wellFormed } from "../text.ts";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array<ArrayBuffer> {
    return host.encodeUtf8(wellFormed(text));
  }

  encodeInto(text: unknown, destination: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, destination.length);
    // A character is written whole or not at all.
    while (((bytes[written] ?? 0) & 0b1100_0000) === 0b1000_0000) written--;
    const fitting = bytes.subarray(0, written);
    destination.set(fitting);
    return { read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(fitting).length, written };
  }
}

export class TextDecoder {
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  readonly #decoder: Decoder;

  constructor(label: unknown = "utf-8", options?: TextDecoderOptions) {
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
    const decoder = host.createDecoder(wellFormed(label), this.fatal, this.ignoreBOM);
    if (!decoder) throw new RangeError(`the encoding "${label}" is not supported`);
    this.#decoder = decoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  decode(input: unknown = new Uint8Array(), options?: TextDecodeOptions): string {
    const text = this.#decoder.decode(bytesOf(input), !options?.stream);
    if (text === undefined) throw new TypeError(`the data is not valid ${this.encoding}`);
    return text;
  }
}
