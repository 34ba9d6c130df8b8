// What `merge` finds in its shards, and in their whole.

import { overallSnapshot } from "../accumulators/restore.js";
import { NO_ROWS } from "../accumulators/shard-merger.js";
import { roughDigest } from "../accumulators/shared/digest.js";
import { withoutDetail } from "../accumulators/shared/identity.js";
import type { AnyAccumulator, Snapshot } from "../accumulators/shared/types.js";
import { show } from "../base/errors.js";
import { type Finding, MAX_VOCABULARY } from "../input/finding.js";
import { findingsOf } from "../input/findings.js";
import { modelsIn, ofEachModel, slicesFindings } from "./file-findings.js";

/** What a binary model's labels and predictions were called. `--save` puts it beside the counts, which do not say. */
export interface SavedVocabulary {
  labels: string[];
  predictions: string[];
}

/** A comparison counts its events in its groups. */
function isEmpty(snapshot: Snapshot): boolean {
  const { kind, count, hashed, dealt } = overallSnapshot(snapshot);
  return kind === "paired" ? [hashed, dealt].flat(2).every((group) => group === null) : count === 0;
}

/** Takes each snapshot that counts, and gives the findings of all. */
export class MergeFindings {
  /** Undefined once a snapshot has come without one. */
  vocabulary: SavedVocabulary | undefined = { labels: [], predictions: [] };
  private hasUnscoredShard = false;
  /** The shard that each content first came as. */
  private readonly firstWith = new Map<string, string>();
  private readonly twins: [string, string][] = [];

  /** `shard` names a snapshot that does not list its own. */
  add(snapshot: Snapshot, shard: string): void {
    if (isEmpty(snapshot)) return;
    this.hasUnscoredShard ||= overallSnapshot(snapshot).scoredCount === 0;
    const [known, more] = [this.vocabulary, snapshot.vocabulary as SavedVocabulary | undefined];
    const union = (a: string[], b: string[]): string[] => [...new Set([...a, ...b])].slice(0, MAX_VOCABULARY).sort();
    this.vocabulary = known &&
      more && { labels: union(known.labels, more.labels), predictions: union(known.predictions, more.predictions) };

    // A saved merge has only the digests of its shards. Files that were read in one run share theirs.
    const listed = (snapshot.shards ?? []) as { shard: string; digest: string }[];
    const contents = new Map(
      listed.filter(({ digest }) => digest !== NO_ROWS).map((each) => [each.digest, each.shard]),
    );
    const counts = withoutDetail({ ...snapshot, shards: undefined, vocabulary: undefined });
    contents.set(roughDigest(counts), listed.at(-1)?.shard ?? shard);
    const twin = [...contents].find(([content, name]) => (this.firstWith.get(content) ?? name) !== name);
    if (twin) this.twins.push([this.firstWith.get(twin[0]) ?? "", twin[1]]);
    for (const [content, name] of contents) this.firstWith.set(content, this.firstWith.get(content) ?? name);
  }

  /** Each shard has had its own findings, with its flags in view. So missing scores count only if a whole shard lacks them. */
  of(merged: AnyAccumulator): Finding[] {
    const circumstances = {
      ...(this.vocabulary ?? { labels: [], predictions: [] }),
      excused: this.hasUnscoredShard ? 0 : Infinity,
      usesDefaultThreshold: false,
    };
    const each = modelsIn(merged).map((model, side) =>
      findingsOf(model, model.report(), { ...circumstances, isCandidate: side > 0 }),
    );
    return [...this.twinFindings(), ...ofEachModel(each), ...slicesFindings(merged)];
  }

  private twinFindings(): Finding[] {
    if (this.twins.length === 0) return [];
    const more = this.twins.length > 1 ? `, as have ${this.twins.length - 1} more pairs` : "";
    const message = `The shards ${this.twins[0].map(show).join(" and ")} have the same content${more}. If one was saved twice under two names, it counts twice, and another may be lost.`;
    return [{ code: "twin-shards", message }];
  }
}
