import { normalize } from "node:path";
import type { Command } from "commander";
import { overallOf, restore } from "../accumulators/restore.js";
import { ShardMerger, type ShardUpdate } from "../accumulators/shard-merger.js";
import { roughDigest } from "../accumulators/shared/digest.js";
import { withoutDetail } from "../accumulators/shared/identity.js";
import { seal } from "../accumulators/shared/snapshot.js";
import type { Snapshot } from "../accumulators/shared/types.js";
import { messageOf, showList } from "../base/errors.js";
import { InputError } from "../files/input-error.js";
import { readSnapshots } from "../files/snapshots.js";
import { counted } from "../render/format.js";
import { whole } from "./arguments.js";
import { fileList } from "./file-names.js";
import { MergeFindings } from "./merge-findings.js";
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

async function run(paths: string[], flags: OutputFlags & { expect?: number }): Promise<void> {
  // A merge may be saved over one of its inputs, since it holds all that they held.
  await checkOutputs(
    flags,
    paths.filter((path) => path !== flags.save),
  );
  const merger = new ShardMerger();
  const warnings: string[] = [];
  const named = new Set<string>();
  const findings = new MergeFindings();

  for (const path of paths) {
    const source = path === "-" ? { name: "standard input", bytes: process.stdin } : path;
    for await (const { value, name } of readSnapshots(source)) {
      const saved = value as Partial<ShardUpdate> & { shards?: unknown };
      const isUpdate = saved.snapshot !== undefined;
      try {
        const update = isUpdate ? (saved as ShardUpdate) : { shard: normalize(name), snapshot: saved, final: true };
        const retried = !isUpdate && saved.shards !== undefined && isRetry(saved, named);
        if (!retried && merger.offer(update)) findings.add(update.snapshot as Snapshot, update.shard);
        else warnings.push(`${name} repeats a shard that is already in, so it is counted once.`);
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
  if (overallOf(accumulator).count === 0 && flags.save === undefined)
    throw new InputError(fileList(paths), "no shard has any rows.");
  const title = `Merge of ${counted(shards.length, "shard")}`;
  await deliver(
    {
      accumulator,
      snapshot(): Snapshot {
        const saved = merger.save();
        return seal(saved.kind, { ...saved, vocabulary: findings.vocabulary });
      },
      title,
      warnings,
      findings: findings.of(accumulator),
      notes: [`${title}.`],
      method: [`Read from ${fileList(paths)}. A snapshot does not say which columns it was made from.`],
      inputs: paths,
    },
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
