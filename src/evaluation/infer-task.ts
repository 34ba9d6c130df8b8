import { isPlainBinary } from "../accumulators/binary-classes.js";
import type { Task } from "../accumulators/types.js";
import type { Source } from "../files/options.js";
import { readBatches } from "../files/read.js";
import { labelColumns } from "./id-file.js";
import type { Job } from "./job.js";
import { Replayable } from "./replayable.js";

/** How much of a pipe is kept while its labels are looked at. */
const MAX_PREVIEW = 64 * 2 ** 20;

/** What a file's first rows show. */
export interface Guess {
  task: Task;
  /** True when every label so far was 0 or 1 and the predictions would also serve for more classes. */
  tentative: boolean;
}

const isList = (label: unknown): boolean => Array.isArray(label) || /^\[.*\]$/s.test(String(label));

/** The task that the columns and up to `rows` labels call for. Bad rows are left for the real reading to name. */
export async function inferTask(job: Job, sources: readonly Source[], rows: number): Promise<Guess> {
  const options = { ...job.read, weight: undefined, time: undefined, by: [], onInvalid: () => {} };
  const look = (source: Source): Source => (source instanceof Replayable ? source.preview() : source);
  let [predictions, scores] = [false, false];
  for await (const { columns } of readBatches(look(sources[0]), job.labels ? { ...options, label: false } : options)) {
    predictions = columns.prediction?.some((value) => value !== undefined) ?? false;
    scores = columns.scores !== undefined;
    break;
  }
  let seen = 0;
  for (const source of job.labels ? [job.labels] : sources) {
    for await (const { columns } of readBatches(look(source), job.labels ? labelColumns(options) : options)) {
      if (isList(columns.label[0])) return { task: "multilabel", tentative: false };
      if (scores || (predictions && !columns.label.every(isPlainBinary)))
        return { task: "multiclass", tentative: false };
      seen += columns.label.length;
      const enough = seen >= rows || (source instanceof Replayable && source.size > MAX_PREVIEW);
      if (enough || !predictions) return { task: "binary", tentative: predictions };
    }
  }
  return { task: scores ? "multiclass" : "binary", tentative: false };
}
