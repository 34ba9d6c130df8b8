import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import { readFailure } from "../files/bytes.js";

const SAMPLES = 8;
const SAMPLE_SIZE = 16_384;

/** Each file's fingerprint, by path. */
export type Fingerprints = Record<string, string>;

/** A file's size and modification time, and a hash of some stretches of it. Hashing it all would mean reading it all. */
async function fingerprint(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { size, mtimeMs } = await file.stat();
    const hash = createHash("sha256");
    for (let i = 0; i < SAMPLES; i++) {
      const position = Math.floor((Math.max(0, size - SAMPLE_SIZE) * i) / (SAMPLES - 1));
      const { buffer, bytesRead } = await file.read(Buffer.alloc(SAMPLE_SIZE), 0, SAMPLE_SIZE, position);
      hash.update(buffer.subarray(0, bytesRead));
    }
    return `${size} bytes, modified ${new Date(mtimeMs).toISOString()}, sample ${hash.digest("hex").slice(0, 16)}`;
  } finally {
    await file.close();
  }
}

/** The fingerprint of each file. */
export async function fingerprints(paths: readonly string[]): Promise<Fingerprints> {
  const all: Fingerprints = {};
  for (const path of paths) {
    all[path] = await fingerprint(path).catch((error: unknown) => {
      throw readFailure(path, error);
    });
  }
  return all;
}

/** How the files differ from their fingerprints; undefined when they do not. */
export async function changeIn(expected: Fingerprints): Promise<string | undefined> {
  const found = await fingerprints(Object.keys(expected));
  const path = Object.keys(expected).find((each) => found[each] !== expected[each]);
  return path && `${path} has changed, or a different file is there: it was ${expected[path]}, and is ${found[path]}.`;
}
