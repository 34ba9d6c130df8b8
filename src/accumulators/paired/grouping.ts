// Which group of a paired accumulator an event goes to. Shards must agree on this, so it is part of the snapshot format.

import { sliceKey } from "../shared/fields.js";

const step = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);

/** FNV-1a over a value's text from its end, so that a whole number needs no string, and then mixed as Murmur's is. */
export function hashOf(value: string | number): number {
  let hash = 0x811c9dc5 | 0;
  if (typeof value === "string") for (let at = value.length - 1; at >= 0; at--) hash = step(hash, value.charCodeAt(at));
  else
    for (let rest = value, more = true; more; rest = (rest / 10) | 0, more = rest > 0)
      hash = step(hash, 48 + (rest % 10));
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 1;
}

function keyOf(event: object, field: string, value: unknown): string | number {
  if (typeof value === "string" || (typeof value === "number" && value >= 0 && (value | 0) === value)) return value;
  return value === undefined ? "" : sliceKey(event, [field]);
}

/** An event's group by its cluster, else by its id; -1 if it has neither. */
export function groupOf(event: { id?: unknown }, cluster: string | undefined, groups: number): number {
  let key = cluster === undefined ? "" : keyOf(event, cluster, Reflect.get(event, cluster));
  if (key === "") key = keyOf(event, "id", event.id);
  return key === "" ? -1 : hashOf(key) % groups;
}
