import { DamageError, unsealed } from "./checksum.js";
import type { LevelBackend } from "./level-backend.js";
import { BLOB_PREFIX, blobKey, hashOfRecord, ROOT_KEY, rootOf } from "./store.js";

/** What a stored value adds to the ledger's sum; undefined when it does not match its checksum. */
function termOf(key: string, value: Buffer): number | undefined {
  if (!key.startsWith(BLOB_PREFIX)) return hashOfRecord(key, value.toString());
  return unsealed(key, value) && Number.parseInt(key.slice(BLOB_PREFIX.length), 16);
}

/**
 * Reads all of a store's last checkpoint, and throws `DamageError` unless it is what the ledger says. A value checks
 * itself when it is read, but only this finds a record that has gone. It yields after each batch.
 */
export async function* scrub(backend: LevelBackend): AsyncGenerator<void> {
  const view = backend.view();
  try {
    const { ledger } = rootOf(backend.name, (await view.find([ROOT_KEY]))[0]);
    const firstSpilled = blobKey(ledger.nextBlob);
    let [count, sum] = [0, 0];
    for await (const entries of view.batches()) {
      const found = await view.find(entries.map(([key]) => key));
      for (const [i, [key, value]] of entries.entries()) {
        if (key === ROOT_KEY || (key.startsWith(BLOB_PREFIX) && key >= firstSpilled)) continue;
        const term = found[i]?.equals(value) ? termOf(key, value) : undefined;
        if (term === undefined) throw new DamageError(backend.name, "a value does not match its checksum or its index");
        [count, sum] = [count + 1, (sum + term) >>> 0];
      }
      yield;
    }
    if (count !== ledger.count || sum !== ledger.sum)
      throw new DamageError(backend.name, `its ${count} values are not the ${ledger.count} that were written`);
  } finally {
    await view.close();
  }
}
