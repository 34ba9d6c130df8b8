// One partition's record batches, as the entries that a reader of committed transactions sees.

import type { fetchV12, RecordsBatch } from "@platformatic/kafka";
import type { Entry } from "./source.js";

/** Bits of a batch's attributes. */
const [HAS_BROKER_TIME, IS_TRANSACTIONAL, IS_CONTROL] = [8, 16, 32];
/** The type of a control record that ends an aborted transaction. */
const ABORT = 0;
/** A schema registry's serialiser writes a zero and a schema's number before each value. */
const REGISTRY_PREFIX = 5;

/** One record of a topic. */
export interface KafkaEntry extends Entry {
  partition: number;
  /** The offset to read from once it has counted. */
  next: bigint;
  /** The greatest time in its partition so far. Sorting by this keeps each partition in order. */
  order: number;
}

function dataOf(value: Buffer | null): Entry["data"] {
  if (value === null) return "it has no value.";
  const isJsonSchema = value[0] === 0 && "{[".includes(String.fromCharCode(value[REGISTRY_PREFIX]));
  return isJsonSchema ? value.subarray(REGISTRY_PREFIX) : value;
}

/**
 * The batches that hold committed records, by the method of Kafka's own consumer. The client's filter is not used: it
 * passes an aborted transaction whose end is not in the same response, and all but the last of one producer's.
 */
function* committed({ records = [], abortedTransactions }: fetchV12.FetchResponsePartition): Generator<RecordsBatch> {
  const starts = abortedTransactions.toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  for (const batch of records) {
    const last = batch.firstOffset + BigInt(batch.lastOffsetDelta);
    for (let start = starts.at(-1); start && start.firstOffset <= last; start = starts.at(-1)) {
      aborting.add(start.producerId);
      starts.pop();
    }
    if (!(batch.attributes & IS_CONTROL)) {
      if (!(batch.attributes & IS_TRANSACTIONAL && aborting.has(batch.producerId))) yield batch;
    } else if (batch.records[0]?.key?.readInt16BE(2) === ABORT) aborting.delete(batch.producerId);
  }
}

/** The entries from an offset on, and the offset after all that was fetched. A batch may start before the first. */
export function entriesOf(
  fetched: fetchV12.FetchResponsePartition,
  from: bigint,
): { entries: KafkaEntry[]; end: bigint } {
  const partition = fetched.partitionIndex;
  const entries: KafkaEntry[] = [];
  let order = -Infinity;
  for (const { firstOffset, firstTimestamp, maxTimestamp, attributes, records } of committed(fetched)) {
    for (const { offsetDelta, timestampDelta, value } of records) {
      const offset = firstOffset + BigInt(offsetDelta);
      if (offset < from) continue;
      const time = Number(attributes & HAS_BROKER_TIME ? maxTimestamp : firstTimestamp + timestampDelta);
      order = Math.max(order, time);
      const id = `${time} (partition ${partition}, offset ${offset})`;
      entries.push({ id, data: dataOf(value), partition, next: offset + 1n, order });
    }
  }
  const last = fetched.records?.at(-1);
  const end = last ? last.firstOffset + BigInt(last.lastOffsetDelta) + 1n : from;
  // Aborted records and markers after the last entry are passed with it.
  if (entries.length > 0) entries[entries.length - 1].next = end;
  return { entries, end };
}
