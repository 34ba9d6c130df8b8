import { isPlainBinary } from "../accumulators/shared/binary-classes.js";
import type { Task } from "../accumulators/shared/types.js";
import type { FileBatch } from "../files/batches.js";
import type { ReadOptions, Source } from "../files/options.js";
import { readBatches } from "../files/read.js";
import { listLikeness } from "../input/lists.js";
import { labelColumns } from "./id-file.js";
import type { Job } from "./job.js";
import { Replayable } from "./replayable.js";

/** How much of a pipe is kept while its labels are looked at. */
const MAX_PREVIEW = 64 * 2 ** 20;

/** What some rows show of their task. It does not depend on their order. */
class Evidence {
  private hasPredictions = false;
  private hasThirdClass = false;
  private readonly labels = { surely: 0, maybe: 0, no: 0 };

  /** `hasMany` is for what only a model of many classes has: a list of them, or scores for each. */
  constructor(private hasMany: boolean) {}

  get task(): Task {
    const { surely, maybe, no } = this.labels;
    if (surely > 0 || (maybe > 0 && no === 0)) return "multilabel";
    return this.hasMany || (this.hasPredictions && this.hasThirdClass) ? "multiclass" : "binary";
  }

  addOutputs({ prediction, scores }: FileBatch<unknown>["columns"]): void {
    this.hasPredictions ||= prediction?.some((value) => value !== undefined) ?? false;
    this.hasMany ||= scores !== undefined;
  }

  addLabels(labels: readonly unknown[]): void {
    for (const label of new Set(labels)) {
      this.labels[listLikeness(label)]++;
      this.hasThirdClass ||= !isPlainBinary(String(label));
    }
  }

  /** Whether so many rows will do. Labels that only may be lists are read on, since no run would show the mistake. */
  isEnough(seen: number, wanted: number): boolean {
    const { surely, no } = this.labels;
    return surely > 0 || (seen >= wanted && (no > 0 || wanted === 0));
  }
}

async function scan(
  sources: readonly Source[],
  options: ReadOptions,
  take: (columns: FileBatch<unknown>["columns"]) => void,
  isEnough: (seen: number) => boolean,
): Promise<void> {
  let seen = 0;
  for (const source of sources) {
    const isPipe = source instanceof Replayable;
    for await (const { columns, length } of readBatches<unknown>(isPipe ? source.preview() : source, options)) {
      take(columns);
      seen += length;
      if (isEnough(seen) || (isPipe && source.size > MAX_PREVIEW)) return;
    }
  }
}

/**
 * The task that at least so many `rows` call for. With 0, only the first that are at hand are waited for. Bad rows are
 * left for the real reading to name.
 */
export async function inferTask(job: Job, sources: readonly Source[], rows: number): Promise<Task> {
  const off = { weight: undefined, time: undefined, lists: false, by: [] };
  const options = { ...job.read, ...off, onInvalid: () => {} };
  const { classes, sparseScores } = job.recipe.options;
  const evidence = new Evidence(classes !== undefined || sparseScores === true);
  const isEnough = (seen: number): boolean => evidence.isEnough(seen, rows);
  // In a reference, a prediction stands in for a label that is not there.
  const addLabels = ({ label, prediction = [] }: FileBatch<unknown>["columns"]): void =>
    evidence.addLabels(
      job.withTraffic ? Array.from(label ?? [...prediction, 0], (each, i) => each ?? prediction[i] ?? 0) : label,
    );
  const addOutputs = (columns: FileBatch<unknown>["columns"]): void => evidence.addOutputs(columns);
  if (job.labels === undefined) {
    const addBoth: typeof addLabels = (columns) => {
      addOutputs(columns);
      addLabels(columns);
    };
    await scan(sources, options, addBoth, isEnough);
  } else {
    await scan(sources, { ...options, label: false }, addOutputs, (seen) => seen >= rows);
    await scan([job.labels.file], labelColumns(options, job.labels.id), addLabels, isEnough);
  }
  return evidence.task;
}
