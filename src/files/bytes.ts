import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf } from "../base/errors.js";
import { InputError } from "./input-error.js";
import type { Range, ReadOptions, Source } from "./options.js";

/** Bytes parsed at a time. With more, so many rows outlive a collection that V8 starts making them in the old heap. */
const PIECE = 16_384;

/** Bytes read at a time. */
const READ = 2 ** 18;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file.",
  EISDIR: "this is a folder, not a file.",
  EACCES: "permission to read it is denied.",
  Z_BUF_ERROR: "the gzip data is cut short.",
  Z_DATA_ERROR: "the gzip data is damaged.",
};

/** What a source is called in messages. */
export function nameOf(source: Source): string {
  return typeof source === "string" ? source : source.name;
}

/** Any failure to read a file, as an `InputError`. */
export function readFailure(file: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(file, CAUSES[codeOf(error) ?? ""] ?? `cannot be read: ${messageOf(error)}`);
}

/** A source's bytes as they are stored. */
export async function* bytesOf(
  source: Source,
  { onProgress }: ReadOptions = {},
  range?: Range,
): AsyncGenerator<Uint8Array> {
  const bounds = range && { start: range.start, end: range.end - 1 };
  try {
    for await (const chunk of typeof source === "string"
      ? createReadStream(source, { ...bounds, highWaterMark: READ })
      : source.bytes) {
      onProgress?.(chunk.length);
      yield chunk;
    }
  } catch (error) {
    throw readFailure(nameOf(source), error);
  }
}

/** The bytes inside gzip data. */
export async function* gunzip(file: string, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    // A failure anywhere in the pipeline comes out of its last stream.
    yield* pipeline(bytes, createGunzip({ chunkSize: 65_536 }), () => {});
  } catch (error) {
    throw readFailure(file, error);
  }
}

/** Bytes as text. What the encoding does not allow becomes U+FFFD, which is refused in any cell that is used. */
export async function* textOf(bytes: AsyncGenerator<Uint8Array>, { encoding }: ReadOptions): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += PIECE)
      yield decoder.decode(chunk.subarray(at, at + PIECE), { stream: true });
  }
  yield decoder.decode();
}
