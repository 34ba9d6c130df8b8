import type { FlowJobNode } from "bullmq";
import type { Work } from "../evaluation/work.js";
import type { Fingerprints } from "./fingerprint.js";
import { type JobData, VERSION } from "./protocol.js";

/** How many results one merge loads. */
const FAN_IN = 8;
/** The most shards in one run. */
const MAX_SHARDS = 100_000;

/** A run: its shards, and how to merge their results. */
export interface Flow {
  /** The same id resumes a run. */
  id: string;
  queue: string;
  shards: { name: string; work: Work; files?: Fingerprints }[];
  merge: Work;
  files?: Fingerprints;
}

/** One job of the tree. */
export interface Node {
  id: string;
  name: string;
  data: JobData;
  children: Node[];
}

/** The jobs of a run, children before their parents, and so the root last. */
export function treeOf({ id, shards, merge, files }: Flow): Node[] {
  if (shards.length === 0 || shards.length > MAX_SHARDS)
    throw new RangeError(`A run needs from 1 to ${MAX_SHARDS} shards.`);
  // BullMQ refuses ids that are integers or hold a colon, and folds jobs that share one.
  let level = shards.map(
    ({ name, work, files: own }, i): Node => ({
      id: `${id}-s${i}`,
      name: `shard ${name}`,
      data: { version: VERSION, from: i, to: i + 1, work, files: own },
      children: [],
    }),
  );
  const nodes = [...level];
  for (let depth = 1; depth === 1 || level.length > 1; depth++) {
    const below = level;
    const isRoot = below.length <= FAN_IN;
    level = Array.from({ length: Math.ceil(below.length / FAN_IN) }, (_, i): Node => {
      const children = below.slice(i * FAN_IN, (i + 1) * FAN_IN);
      const [from, to] = [children[0].data.from, children[children.length - 1].data.to];
      const data = { version: VERSION, from, to, work: merge, files: isRoot ? files : undefined };
      return {
        id: isRoot ? `${id}-all` : `${id}-m${depth}-${i}`,
        name: `the merge of shards ${from + 1} to ${to}`,
        data,
        children,
      };
    });
    nodes.push(...level);
  }
  return nodes;
}

/** @internal A tree as BullMQ takes it. Kept out of the declarations, which must compile without BullMQ. */
export function flowJob({ id, name, data, children }: Node, queueName: string): FlowJobNode {
  // Without failParentOnFailure, a failed child leaves its parent waiting for ever.
  const opts = {
    jobId: id,
    attempts: 3,
    backoff: { type: "exponential", delay: 500 },
    failParentOnFailure: true,
    stackTraceLimit: 0,
  };
  const job = { name, queueName, data, opts };
  return children.length === 0 ? job : { ...job, children: children.map((child) => flowJob(child, queueName)) };
}
