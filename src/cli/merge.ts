import { normalize } from "node:path";
import type { Command } from "commander";
import { roughDigest } from "../accumulators/digest.js";
import { identityOf, withoutDetail } from "../accumulators/identity.js";
import { overallOf, restore } from "../accumulators/restore.js";
import { ShardMerger, type ShardUpdate } from "../accumulators/shard-merger.js";
import { type AnyAccumulator, type Snapshot, TASKS } from "../accumulators/types.js";
import { messageOf, showList } from "../base/errors.js";
import { InputError } from "../files/input-error.js";
import { readSnapshots } from "../files/snapshots.js";
import type { Finding } from "../input/finding.js";
import { findingsOf } from "../input/findings.js";
import { counted } from "../render/format.js";
import { whole } from "./arguments.js";
import { fileList } from "./eval-notes.js";
import { checkOutputs, deliver } from "./output.js";
import { addOutputFlags, type OutputFlags } from "./output-flags.js";
import { UsageError } from "./terminal.js";

/** Whether a snapshot that lists its shards repeats one that was `seen`, though perhaps on another number of threads. */
function isRetry(snapshot: object, seen: Set<string>): boolean {
  const content = roughDigest(withoutDetail(snapshot));
  const repeats = seen.has(content);
  // It will not be merged, but damage to it must still be told.
  if (repeats) restore(snapshot);
  seen.add(content);
  return repeats;
}

function isUnscored(snapshot: Snapshot): boolean {
  const { count, scoredCount } = (snapshot.overall as Snapshot | undefined) ?? snapshot;
  return count !== 0 && scoredCount === 0;
}

/** Each shard has had its own findings, with its flags in view. So missing scores count only if a whole shard lacks them. */
function mergedFindings(accumulator: AnyAccumulator, hasUnscoredShard: boolean): Finding[] {
  const model = overallOf(accumulator);
  if (!TASKS.includes(model.kind)) return [];
  const excused = hasUnscoredShard ? 0 : Infinity;
  return findingsOf(model, model.report(), { labels: [], predictions: [], excused, usesDefaultThreshold: false });
}

async function run(paths: string[], flags: OutputFlags & { expect?: number }): Promise<void> {
  // A merge may be saved over one of its inputs, since it holds all that they held.
  await checkOutputs(
    flags,
    paths.filter((path) => path !== flags.save),
  );
  const merger = new ShardMerger();
  const [warnings, findings]: [string[], Finding[]] = [[], []];
  /** Where each snapshot without a shard name came from, by its content. */
  const nameless = new Map<string, string>();
  const named = new Set<string>();
  let hasUnscoredShard = false;

  for (const path of paths) {
    const source = path === "-" ? { name: "standard input", bytes: process.stdin } : path;
    for await (const { value, name } of readSnapshots(source)) {
      const saved = value as Partial<ShardUpdate> & { shards?: unknown };
      const isUpdate = saved.snapshot !== undefined;
      try {
        const update = isUpdate ? (saved as ShardUpdate) : { shard: normalize(name), snapshot: saved, final: true };
        const retried = !isUpdate && saved.shards !== undefined && isRetry(saved, named);
        const counts = !retried && merger.offer(update);
        hasUnscoredShard ||= isUnscored(update.snapshot as Snapshot);
        if (!counts) warnings.push(`${name} repeats a shard that is already in, so it is counted once.`);
        if (!counts || isUpdate || saved.shards !== undefined) continue;
        const identity = identityOf(value as Snapshot);
        const twin = nameless.get(identity);
        if (twin)
          findings.push({
            code: "nameless-twins",
            message: `${name} equals ${twin}. Neither has a shard name to show a copy by, so both are counted.`,
          });
        else nameless.set(identity, name);
      } catch (error) {
        throw new InputError(name, messageOf(error));
      }
    }
  }

  const { accumulator, shards } = merger.result();
  if (flags.expect !== undefined && shards.length !== flags.expect) {
    const gap = shards.length < flags.expect ? `${flags.expect - shards.length} missing` : "too many";
    throw new UsageError(
      `Expected ${counted(flags.expect, "shard")} but found ${shards.length} (${gap}): ${showList(shards)}.`,
    );
  }
  findings.push(...mergedFindings(accumulator, hasUnscoredShard));
  const title = `Merge of ${counted(shards.length, "shard")}`;
  const method = [`Read from ${fileList(paths)}. A snapshot does not say which columns it was made from.`];
  const snapshot = (): Snapshot => merger.save();
  await deliver(
    { accumulator, snapshot, title, warnings, findings, notes: [`${title}.`], method, inputs: paths },
    flags,
  );
}

/** `metricfold merge`: snapshots in, one report out. */
export function defineMerge(program: Command): void {
  const command = program
    .command("merge")
    .description("merge saved snapshots, counting each shard once")
    .argument("<snapshot...>", "files from --save (- is standard input, one snapshot a line)")
    .option("--expect <n>", "fail unless there are exactly this many shards", whole(1));
  addOutputFlags(command)
    .addHelpText(
      "after",
      `
Examples:
  metricfold eval part-1.csv --save part-1.json
  metricfold merge part-*.json --expect 16 --require 'auc>=0.9' --save all.json`,
    )
    .action(run);
}
