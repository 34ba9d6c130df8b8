import { DamageError, recordHash, sealed, unsealed } from "./checksum.js";
import type { Change, LevelBackend } from "./level-backend.js";

/** Blobs are written ahead of their checkpoint once this many bytes of them wait. */
const SPILL_AT = 8 * 2 ** 20;
/** About what a changed record costs in memory, beyond its text. */
const RECORD_OVERHEAD = 100;
const HASH_LENGTH = 6;

/** The keys of blobs and of the root start with this. No record's may. */
export const BLOB_PREFIX = "#";
export const ROOT_KEY = "#root";

/** A blob's serial number, which is never used again. */
export type BlobId = number;

/** What a store should hold. LevelDB can lose a record without a word, so a scrub adds them up and compares. */
export interface Ledger {
  count: number;
  /** Of the records' hashes and the blobs' ids, modulo 2^32. */
  sum: number;
  nextBlob: BlobId;
}

/** The one value that says what all the others are. */
export interface Root<State> {
  ledger: Ledger;
  state: State;
}

/** The key of a blob. Keys sort as their ids do. */
export const blobKey = (id: BlobId): string => BLOB_PREFIX + id.toString(16).padStart(13, "0");

const blobChanges = (blobs: ReadonlyMap<BlobId, Buffer>): Change[] =>
  Array.from(blobs, ([id, bytes]) => [blobKey(id), bytes]);

/** The hash of a stored record, or undefined when its text does not match it. */
export function hashOfRecord(key: string, text: string): number | undefined {
  const hash = recordHash(key, text.slice(HASH_LENGTH));
  return text.startsWith(hashText(hash)) ? hash : undefined;
}

/** Six bits to a character. `toString(32)` would take as long as the hash does. */
function hashText(hash: number): string {
  const digit = (place: number): number => 48 + ((hash >>> (6 * place)) & 63);
  return String.fromCharCode(digit(0), digit(1), digit(2), digit(3), digit(4), digit(5));
}

/** The root in some stored bytes. */
export function rootOf<State>(place: string, stored: Buffer | undefined): Root<State> {
  const bytes = stored && unsealed(ROOT_KEY, stored);
  if (!bytes) throw new DamageError(place, "its checkpoint is missing or does not match its checksum");
  return JSON.parse(bytes.toString());
}

/**
 * One model's records, which are JSON under a key, and its blobs, which are bytes that never change. Changes wait in
 * memory until `commit` writes them together with the root, so the backend always holds one whole checkpoint.
 */
export class Store {
  private static opened = 0;
  /** Tells it from every other store of this process, and from itself once it has been opened again. */
  readonly serial = Store.opened++;
  /** Why a write failed. Nothing more is written until whoever mends the backend clears it. */
  failure: unknown;
  /** Null is a record that is not there. */
  private records = new Map<string, string | null>();
  private recordBytes = 0;
  private blobs = new Map<BlobId, Buffer>();
  private blobBytes = 0;
  /** The blobs that are being written early. More may be put meanwhile. */
  private readonly spilling = new Map<BlobId, Buffer>();
  private commits = 0;
  private freed: BlobId[] = [];
  /** What the backend holds for the keys that are about to be read. */
  private fetched = new Map<string, string | null>();
  /** A record is read just before it is changed, so remembering one saves half of all lookups. */
  private last: { key: string; hash?: number; value?: unknown } | undefined;

  constructor(
    private readonly backend: LevelBackend,
    private readonly ledger: Ledger = { count: 0, sum: 0, nextBlob: 1 },
  ) {}

  /** About how many bytes of memory the changes take. */
  get unsaved(): number {
    return this.recordBytes + this.blobBytes;
  }

  get<Value>(key: string): Value | undefined {
    return this.lookUp(key).value as Value | undefined;
  }

  /** Starts to look up some keys on another thread, at any time. Await what it returns just before they are read. */
  prefetch(keys: string[]): () => Promise<void> {
    const { commits, records } = this;
    // A failure is met again, and thrown, when the key is read.
    const lookups = keys.length > 1 ? this.backend.texts(keys).catch(() => undefined) : undefined;
    return async () => {
      const texts = (await lookups) ?? [];
      this.fetched = new Map();
      if (this.commits > commits + 1) return;
      // What one commit has written since is in `records`.
      const written = this.commits > commits ? records : undefined;
      for (let i = 0; i < texts.length; i++)
        this.fetched.set(keys[i], (written?.has(keys[i]) ? written.get(keys[i]) : texts[i]) ?? null);
    };
  }

  /** Undefined deletes the record. */
  set(key: string, value: unknown): void {
    const old = this.lookUp(key).hash;
    if (old !== undefined) this.enter(-1, old);
    let text: string | null = null;
    if (value !== undefined) {
      const json = JSON.stringify(value);
      const hash = recordHash(key, json);
      this.enter(1, hash);
      text = hashText(hash) + json;
    }
    this.records.set(key, text);
    this.recordBytes += RECORD_OVERHEAD + key.length + (text?.length ?? 0);
    this.last = undefined;
  }

  putBlob(bytes: Uint8Array): BlobId {
    const id = this.ledger.nextBlob++;
    this.hold(id, sealed(blobKey(id), bytes));
    this.enter(1, id);
    return id;
  }

  blob(id: BlobId): Buffer {
    const stored = this.blobs.get(id) ?? this.spilling.get(id) ?? this.backend.bytes(blobKey(id));
    const bytes = stored && unsealed(blobKey(id), stored);
    if (!bytes) throw new DamageError(this.backend.name, `blob ${id} is missing or does not match its checksum`);
    return bytes;
  }

  putJson(value: unknown): BlobId {
    return this.putBlob(Buffer.from(JSON.stringify(value)));
  }

  json<Value>(id: BlobId): Value {
    return JSON.parse(this.blob(id).toString());
  }

  free(id: BlobId): void {
    this.blobBytes -= this.blobs.get(id)?.length ?? 0;
    this.blobs.delete(id);
    this.spilling.delete(id);
    this.freed.push(id);
    this.enter(-1, id);
  }

  /** Writes new blobs early if there are many. No root names them yet, so a crash only leaves them to be cleared. */
  async spill(): Promise<void> {
    if (this.blobBytes < SPILL_AT || this.failure !== undefined) return;
    const { blobs, spilling } = this;
    for (const [id, bytes] of blobs) spilling.set(id, bytes);
    [this.blobs, this.blobBytes] = [new Map(), 0];
    const isWritten = await this.write(blobChanges(blobs));
    for (const [id, bytes] of blobs) if (spilling.delete(id) && !isWritten) this.hold(id, bytes);
  }

  /** Writes every change with the state that goes with them. If it throws, they still wait. */
  async commit(state: object): Promise<void> {
    const root: Root<object> = { ledger: this.ledger, state };
    if (!(await this.write(this.changes(sealed(ROOT_KEY, Buffer.from(JSON.stringify(root))))))) throw this.failure;
    this.commits++;
    this.fetched.clear();
    [this.records, this.recordBytes, this.blobs, this.blobBytes, this.freed] = [new Map(), 0, new Map(), 0, []];
  }

  private lookUp(key: string): NonNullable<Store["last"]> {
    if (this.last?.key === key) return this.last;
    let known = this.records.get(key);
    if (known === undefined) known = this.fetched.get(key);
    const text = known === undefined ? this.backend.text(key) : (known ?? undefined);
    const hash = text === undefined ? undefined : hashOfRecord(key, text);
    if (text !== undefined && hash === undefined)
      throw new DamageError(this.backend.name, "a record does not match its checksum");
    this.last = { key, hash, value: text && JSON.parse(text.slice(HASH_LENGTH)) };
    return this.last;
  }

  private hold(id: BlobId, bytes: Buffer): void {
    this.blobs.set(id, bytes);
    this.blobBytes += bytes.length;
  }

  private enter(sign: number, hash: number): void {
    this.ledger.count += sign;
    this.ledger.sum = (this.ledger.sum + sign * hash) >>> 0;
  }

  private async write(changes: Iterable<Change>): Promise<boolean> {
    if (this.failure === undefined)
      await this.backend.write(changes).catch((error: unknown) => {
        this.failure = error;
      });
    return this.failure === undefined;
  }

  private *changes(root: Buffer): Generator<Change> {
    for (const [key, text] of this.records) yield [key, text ?? undefined];
    yield* blobChanges(this.blobs);
    for (const id of this.freed) yield [blobKey(id), undefined];
    yield [ROOT_KEY, root];
  }
}
