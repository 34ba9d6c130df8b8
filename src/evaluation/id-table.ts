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
const RUN = 256;
const keysOfRun = new Float64Array(RUN);
const hashes = new Int32Array(RUN);
const fetched = new Int32Array(RUN);

/** `array`, or a longer copy if it has fewer than `length` items. */
export function withRoom<Items extends Uint8Array | Int32Array | Uint32Array | Float64Array>(
  array: Items,
  length: number,
): Items {
  if (length <= array.length) return array;
  const longer: Items = Reflect.construct(array.constructor, [Math.ceil(1.5 * length)]);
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
  private slots = new Int32Array(1024);
  /** This and `starts` go by an id's number plus 1. */
  private keys = new Float64Array(1);
  /** The text of each id that has any, where each starts, and how many bytes are in use. */
  private bytes = new Uint8Array(0);
  private starts = new Uint32Array(0);
  private used = 0;

  /** Whether it has passed its limits. */
  get isOverfull(): boolean {
    return this.size > MAX_IDS || this.used > MAX_BYTES;
  }

  /** Each id's number, or `ABSENT`. */
  find(ids: Ids): Int32Array {
    const numbers = new Int32Array(ids.length);
    for (let from = 0; from < ids.length; from += RUN) {
      const length = this.prepare(ids, from);
      for (let k = 0; k < length; k++) numbers[from + k] = (this.slots[this.slotOf(k, ids, from)] & NUMBER_BITS) - 1;
    }
    return numbers;
  }

  /** Each id's number. A new id gets the next. */
  add(ids: Ids): Int32Array {
    const numbers = new Int32Array(ids.length);
    for (let from = 0; from < ids.length; from += RUN) {
      if (this.size + RUN > MOST_FULL * this.slots.length) this.grow();
      this.keys = withRoom(this.keys, this.size + RUN + 1);
      const length = this.prepare(ids, from);
      for (let k = 0; k < length; k++) {
        const slot = this.slotOf(k, ids, from);
        if (this.slots[slot] === 0) this.slots[slot] = (hashes[k] & ~NUMBER_BITS) | this.append(k, ids, from);
        numbers[from + k] = (this.slots[slot] & NUMBER_BITS) - 1;
      }
    }
    return numbers;
  }

  /** Works out the keys and hashes of a run of ids, and returns its length. */
  private prepare(ids: Ids, from: number): number {
    const { slots, keys } = this;
    const length = Math.min(RUN, ids.length - from);
    for (let k = 0; k < length; k++) {
      keysOfRun[k] = keyOf(ids[from + k] ?? "");
      hashes[k] = scattered(keysOfRun[k]);
    }
    for (let k = 0; k < length; k++) fetched[k] = slots[hashes[k] & (slots.length - 1)];
    for (let k = 0; k < length; k++) {
      const isLikely = +(((fetched[k] ^ hashes[k]) & ~NUMBER_BITS) === 0);
      fetched[k] = +(keys[fetched[k] & NUMBER_BITS & -isLikely] > 0);
    }
    return length;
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

  /** Keeps an id of the run, and returns its number plus 1. */
  private append(k: number, ids: Ids, from: number): number {
    const place = ++this.size;
    this.keys[place] = keysOfRun[k];
    if (keysOfRun[k] < TEXT) return place;
    this.starts = withRoom(this.starts, place + 2);
    this.starts[place] = this.used;
    this.used = this.write(String(ids[from + k] ?? ""));
    this.starts[place + 1] = this.used;
    return place;
  }

  /** Writes some text after the rest, and returns where it ends. */
  private write(text: string): number {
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
    return end;
  }

  private hasText(place: number, text: string): boolean {
    const end = this.write(text);
    const { bytes, used } = this;
    const start = this.starts[place];
    if (this.starts[place + 1] - start !== end - used) return false;
    for (let at = used; at < end; at++) if (bytes[at] !== bytes[start + at - used]) return false;
    return true;
  }

  private grow(): void {
    const { keys, size } = this;
    const slots = new Int32Array(2 * this.slots.length);
    const mask = slots.length - 1;
    for (let from = 1; from <= size; from += RUN) {
      const length = Math.min(RUN, size + 1 - from);
      for (let k = 0; k < length; k++) hashes[k] = scattered(keys[from + k]);
      for (let k = 0; k < length; k++) fetched[k] = slots[hashes[k] & mask];
      for (let k = 0; k < length; k++) {
        let slot = hashes[k] & mask;
        while (slots[slot] !== 0) slot = (slot + 1) & mask;
        slots[slot] = (hashes[k] & ~NUMBER_BITS) | (from + k);
      }
    }
    this.slots = slots;
  }
}
