// A hash table of ids in typed arrays. A Map of ten million strings takes nine times as long, and fills the heap.
// Most of the time is spent waiting for memory, so short loops with no branches first fetch what a run of ids will need.

import { hashOf } from "../accumulators/paired/grouping.js";

/** The most ids that are held in memory, to match rows or to count each once, and the most bytes of them. */
export const MAX_IDS = 10_000_000;
const MAX_BYTES = 2 ** 31;

/** An id. A whole number is the same id as its digits. */
type Id = string | number;
type Ids = readonly (Id | undefined)[];

/** What `find` gives for an id that is not there. */
export const ABSENT = -1;

const [MINUS, ZERO] = [0x2d, 0x30];
/** This byte comes before the two of a character that does not fit in one. */
const WIDE = 0xff;
/** Whole numbers under this are their own keys. The key of any other id is this plus its hash. */
const TEXT = 1e15;

/** A slot has an id's number plus 1 in these bits, and in the rest the top of its hash. 0 is a free slot. */
const NUMBER_BITS = 2 ** 24 - 1;
const MOST_FULL = 0.65;
const NEAR = MAX_IDS;
const RUN = 256;
const keysOfRun = new Float64Array(RUN);
/** For each id of a run, its place in `near`, or -1. */
const places = new Int32Array(RUN);
const hashes = new Int32Array(RUN);
/** The number plus 1 of the id that each probably is, or 0. */
const likely = new Int32Array(RUN);
const fetched = new Int32Array(RUN);

type Numbers = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** A typed array of zeros that other threads can be sent without a copy. */
const shared = <Items extends Numbers>(
  Type: { new (buffer: SharedArrayBuffer): Items; BYTES_PER_ELEMENT: number },
  length: number,
): Items => new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));

/** `array`, or a longer, shared copy if it has fewer than `length` items. Room that is never written takes no memory, so there is plenty. */
export function withRoom<Items extends Numbers>(array: Items, length: number): Items {
  if (length <= array.length) return array;
  const longer = shared<Items>(
    array.constructor as Parameters<typeof shared<Items>>[0],
    Math.min(4 * length, length + 2 ** 28),
  );
  longer.set(array);
  return longer;
}

/** The number of at most 15 digits that prints as this text, or else NaN. */
function wholeOf(text: string): number {
  const first = text.charCodeAt(0) === MINUS ? 1 : 0;
  if (text.length === first || text.length > 15 + first) return NaN;
  if (text.charCodeAt(first) === ZERO) return text.length === 1 ? 0 : NaN;
  let whole = 0;
  for (let at = first; at < text.length; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return NaN;
    whole = 10 * whole + digit;
  }
  return first === 1 ? -whole : whole;
}

function keyOf(id: Id): number {
  const whole = typeof id === "number" ? id : wholeOf(id);
  return Math.abs(whole) < TEXT ? whole : TEXT + hashOf(String(id));
}

/** Murmur's last step, over both halves of a key. */
function scattered(key: number): number {
  let hash = (key | 0) ^ Math.imul((key / 2 ** 32) | 0, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** Numbers each different id from 0 up. It keeps no string, so no part of a file stays alive through it. */
export class IdTable {
  size = 0;
  /**
   * Row numbers and database keys lie close together, and need no hash. So whole ids within `NEAR` of the first have their
   * number plus 1 here, at the id less `origin`. Only the pages that are written take memory.
   */
  private near: Int32Array = new Int32Array(0);
  private origin = 0;
  /** The hash table of all other ids, and how many those are. */
  private slots: Int32Array = shared(Int32Array, 1024);
  private hashed = 0;
  /** This and `starts` go by an id's number plus 1. */
  private keys: Float64Array = new Float64Array(1);
  /** The text of each id that has any, where each starts, and how many bytes are in use. */
  private bytes: Uint8Array = new Uint8Array(0);
  private starts: Uint32Array = new Uint32Array(0);
  private used = 0;

  /** A table as another thread was sent it, with its methods again. It shares its memory, so nothing may be added to either. */
  static revived(sent: IdTable): IdTable {
    return Object.assign(new IdTable(), sent);
  }

  /** Whether it has passed its limits. */
  get isOverfull(): boolean {
    return this.size > MAX_IDS || this.used > MAX_BYTES;
  }

  /** Each id's number, or `ABSENT`. */
  find(ids: Ids): Int32Array {
    const numbers = new Int32Array(ids.length);
    for (let from = 0; from < ids.length; from += RUN) {
      const length = this.prepare(ids, from);
      for (let k = 0; k < length; k++) {
        const held = places[k] >= 0 ? fetched[k] : this.slots[this.slotOf(k, ids, from)];
        numbers[from + k] = (held & NUMBER_BITS) - 1;
      }
    }
    return numbers;
  }

  /** Each id's number. A new id gets the next. */
  add(ids: Ids): Int32Array {
    if (this.size === 0) this.centreOn(keyOf(ids[0] ?? ""));
    const numbers = new Int32Array(ids.length);
    for (let from = 0; from < ids.length; from += RUN) {
      if (this.hashed + RUN > MOST_FULL * this.slots.length) this.grow();
      const { near, slots } = this;
      const length = this.prepare(ids, from);
      for (let k = 0; k < length; k++) {
        if (places[k] >= 0) {
          near[places[k]] ||= ++this.size;
          numbers[from + k] = near[places[k]] - 1;
        } else {
          const slot = this.slotOf(k, ids, from);
          slots[slot] ||= (hashes[k] & ~NUMBER_BITS) | this.append(k, ids, from);
          numbers[from + k] = (slots[slot] & NUMBER_BITS) - 1;
        }
      }
    }
    return numbers;
  }

  private centreOn(key: number): void {
    if (Math.abs(key) + NEAR >= TEXT) return;
    this.near = shared(Int32Array, 2 * NEAR);
    this.origin = key - NEAR;
  }

  /** Works out where a run of ids belong, fetches what is there, and returns the run's length. */
  private prepare(ids: Ids, from: number): number {
    const { near, origin, slots, keys } = this;
    const length = Math.min(RUN, ids.length - from);
    let far = 0;
    for (let k = 0; k < length; k++) {
      const key = keyOf(ids[from + k] ?? "");
      keysOfRun[k] = key;
      places[k] = key >= origin && key < origin + near.length ? key - origin : -1;
      far |= places[k];
    }
    if (far < 0) {
      for (let k = 0; k < length; k++) hashes[k] = scattered(keysOfRun[k]);
      for (let k = 0; k < length; k++) fetched[k] = slots[hashes[k] & (slots.length - 1)];
      for (let k = 0; k < length; k++) {
        const isLikely = +(((fetched[k] ^ hashes[k]) & ~NUMBER_BITS) === 0);
        likely[k] = fetched[k] & NUMBER_BITS & -isLikely;
        fetched[k] = +(keys[likely[k]] > 0);
      }
      if (this.used > 0) this.fetchTexts(length);
    }
    for (let k = 0; k < length; k++) if (places[k] >= 0) fetched[k] = near[places[k]];
    return length;
  }

  private fetchTexts(length: number): void {
    const { starts, bytes } = this;
    for (let k = 0; k < length; k++) fetched[k] = starts[Math.min(likely[k], starts.length - 1)];
    for (let k = 0; k < length; k++) fetched[k] = bytes[fetched[k]];
  }

  /** The slot that has an id of the run, or the free one where it belongs. */
  private slotOf(k: number, ids: Ids, from: number): number {
    const { slots, keys } = this;
    const mask = slots.length - 1;
    for (let slot = hashes[k] & mask; ; slot = (slot + 1) & mask) {
      const held = slots[slot];
      if (held === 0) return slot;
      if (((held ^ hashes[k]) & ~NUMBER_BITS) !== 0 || keys[held & NUMBER_BITS] !== keysOfRun[k]) continue;
      if (keysOfRun[k] < TEXT || this.hasText(held & NUMBER_BITS, String(ids[from + k] ?? ""))) return slot;
    }
  }

  /** Keeps an id of the run for the hash table, and returns its number plus 1. */
  private append(k: number, ids: Ids, from: number): number {
    const place = ++this.size;
    this.hashed++;
    this.keys = withRoom(this.keys, place + 1);
    this.keys[place] = keysOfRun[k];
    if (keysOfRun[k] < TEXT) return place;
    this.starts = withRoom(this.starts, place + 2);
    this.starts[place] = this.used;
    this.write(String(ids[from + k] ?? ""));
    this.starts[place + 1] = this.used;
    return place;
  }

  private write(text: string): void {
    this.bytes = withRoom(this.bytes, this.used + 3 * text.length);
    const { bytes } = this;
    let end = this.used;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= WIDE) {
        bytes[end++] = WIDE;
        bytes[end++] = code >> 8;
      }
      bytes[end++] = code;
    }
    this.used = end;
  }

  private hasText(place: number, text: string): boolean {
    const { bytes, starts } = this;
    let next = starts[place];
    for (let at = 0; at < text.length; at++) {
      const byte = bytes[next++];
      if (text.charCodeAt(at) !== (byte === WIDE ? (bytes[next++] << 8) | bytes[next++] : byte)) return false;
    }
    return next === starts[place + 1];
  }

  private grow(): void {
    const { keys, slots: old } = this;
    const slots = shared(Int32Array, 2 * old.length);
    const mask = slots.length - 1;
    for (let from = 0; from < old.length; from += RUN) {
      for (let k = 0; k < RUN; k++) keysOfRun[k] = keys[old[from + k] & NUMBER_BITS];
      for (let k = 0; k < RUN; k++) {
        if (old[from + k] === 0) continue;
        let slot = scattered(keysOfRun[k]) & mask;
        while (slots[slot] !== 0) slot = (slot + 1) & mask;
        slots[slot] = old[from + k];
      }
    }
    this.slots = slots;
  }
}
