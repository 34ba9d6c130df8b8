// What a snapshot is known by. A retried shard may have met its events in another order, and so have other detail.

import { digest } from "./digest.js";
import { seal } from "./snapshot.js";
import type { SnapshotHeader } from "./types.js";
import { hasDetail, isBranch } from "./version.js";

/** A snapshot as it would be if no histogram in it had detail. It is the very one given if none has. */
export function withoutDetail<Part>(part: Part): Part {
  if (!isBranch(part)) return part;
  if (hasDetail(part)) return { ...part, detail: undefined };
  const entries = Object.entries(part).map(([name, value]) => [name, withoutDetail(value)] as const);
  if (entries.every(([name, value]) => Object.is(value, part[name]))) return part;
  if (Array.isArray(part)) return entries.map(([, value]) => value) as Part;
  if (part.format !== "metricfold" || part.checksum === undefined) return Object.fromEntries(entries) as Part;
  return seal(String(part.kind), Object.fromEntries(entries.filter(([name]) => name !== "version"))) as Part;
}

/** Text that is the same for two snapshots of the same content. */
export function identityOf(snapshot: SnapshotHeader): string {
  const plain = withoutDetail(snapshot);
  return "checksum" in plain ? String(plain.checksum) : digest(plain);
}
