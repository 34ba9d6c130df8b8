import { createHash } from "node:crypto";

export const CHECKSUM_BYTES = 8;

/** Something stored is not as it was written. */
export class DamageError extends Error {
  readonly code = "damaged";

  constructor(place: string, cause: string) {
    super(`${place} is damaged: ${cause}. Restore the state from a backup, or move it away to start afresh.`);
  }
}

/** The start of the SHA-256 of some bytes. */
export function checksum(...parts: readonly (Uint8Array | string)[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest().subarray(0, CHECKSUM_BYTES);
}

/** Bytes with a checksum in front. It covers `name` too, so that they cannot pass for something else. */
export function sealed(name: string, bytes: Uint8Array): Buffer {
  return Buffer.concat([checksum(name, bytes), bytes]);
}

/** What `sealed` was given, or undefined when it has changed since. */
export function unsealed(name: string, stored: Buffer): Buffer | undefined {
  const bytes = stored.subarray(CHECKSUM_BYTES);
  return checksum(name, bytes).equals(stored.subarray(0, CHECKSUM_BYTES)) ? bytes : undefined;
}

/** FNV-1a of a key and its value. For a record of 60 characters, SHA-256 would cost more than storing it. */
export function recordHash(key: string, value: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
  for (let i = 0; i < value.length; i++) hash = Math.imul(hash ^ value.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}
