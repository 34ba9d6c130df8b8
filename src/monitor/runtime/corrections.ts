import type { Post } from "../ingest/commands.js";

/** Corrections that come within this long of each other are told as one. */
const TOGETHER = 10 * 60_000;

/** Some labels or events that have been changed after they had counted. */
export interface Correction {
  kind: Post["type"];
  how: "replaced" | "undone";
  count: number;
  time: number;
}

/** A model's corrections of the last minutes, so that its page can say why figures have moved. They are not stored. */
export class RecentCorrections {
  /** The undos that hold the model or wait for it, in order. A read that starts now would wait for them. */
  readonly undos = new Set<Pick<Correction, "kind" | "count">>();
  private all: Correction[] = [];

  at(now: number): Correction[] {
    return this.all.filter(({ time }) => Math.abs(now - time) < TOGETHER);
  }

  note(correction: Correction): void {
    if (correction.count === 0) return;
    const recent = this.at(correction.time);
    const earlier = recent.find(({ kind, how }) => kind === correction.kind && how === correction.how);
    this.all = [
      ...recent.filter((each) => each !== earlier),
      { ...correction, count: correction.count + (earlier?.count ?? 0) },
    ];
  }
}
