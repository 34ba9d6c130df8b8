import type { Report } from "../accumulators/report.js";
import { restore } from "../accumulators/restore.js";
import { type BuiltIn, maker } from "../accumulators/tasks.js";
import type { SnapshotHeader } from "../accumulators/types.js";
import { InvalidEventError } from "../base/errors.js";
import type { FileBatch, FileEvent } from "../files/batches.js";
import { InputError, type Place, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readRange } from "../files/read.js";
import { inWholeFile } from "../files/split.js";
import { noteVocabulary } from "../input/vocabulary.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { CountWindows } from "../stream/windows/count-windows.js";
import { TimeWindows, type TimeWindowsState } from "../stream/windows/time-windows.js";
import type { ClosedWindow, Windows } from "../stream/windows/window.js";
import { type CandidateFile, checkSameLabel, openCandidate } from "./candidate-file.js";
import { type IdFile, readLabels } from "./id-file.js";
import { isOrdered, type Job, type Piece } from "./job.js";
import { mergeObservations, noObservations, type Observations, observing, skip } from "./observations.js";

/** What some of a job's rows came to, as JSON data. */
export interface Part {
  snapshot: SnapshotHeader;
  observed: Observations;
  /** The panes of time windows that wait for the end. */
  panes?: TimeWindowsState;
}

/** Gives a row the fields of a paired event. The candidate is `other`, or else in the row's own candidate columns. */
function pair(row: FileEvent<unknown>, other: FileEvent<unknown> | undefined): Pick<FileEvent<unknown>, "prediction"> {
  const {
    "candidate.prediction": prediction,
    "candidate.score": score,
    "candidate.scores": scores,
  } = row as object as Record<string, unknown>;
  const baseline = { prediction: row.prediction, score: row.score, scores: row.scores };
  return Object.assign(row, { baseline, candidate: other ?? { prediction, score, scores } }).candidate;
}

/** One job's state. Rows are read into it, or parts that were read elsewhere are merged in, in file order. */
export class Evaluation {
  readonly accumulator: BuiltIn;
  readonly observed = noObservations();
  private readonly windows: Windows<BuiltIn> | undefined;
  private reference: BuiltIn | undefined;
  private readonly vocabulary = { labels: new Set<string>(), predictions: new Set<string>() };

  constructor(
    readonly job: Job,
    private readonly onWindow: (window: WindowReport<Report>) => void = () => {},
  ) {
    const make = maker(job.recipe);
    const { windows } = job;
    this.accumulator = make();
    if (windows && "count" in windows) this.windows = new CountWindows(make, windows);
    else if (windows) this.windows = new TimeWindows(make, { ...windows, lateness: windows.lateness ?? Infinity });
  }

  async read(pieces: readonly Piece[], onProgress?: (bytes: number) => void): Promise<this> {
    const { job } = this;
    const hooks = { ...observing(this.observed), onInvalid: (error: InputError) => this.refuse(error) };
    let candidate: CandidateFile | undefined;
    try {
      const labels = job.labels === undefined ? undefined : await readLabels(job.labels, { ...job.read, ...hooks });
      candidate = job.candidate && (await openCandidate(job.candidate.file, { ...job.candidate.read, ...hooks }));
      const options: ReadOptions = {
        ...job.read,
        ...hooks,
        ...(labels && { label: false }),
        onProgress,
        isInStep: candidate !== undefined,
        onInvalid(error) {
          hooks.onInvalid(error);
          candidate?.skip();
        },
        onIgnored(field, id) {
          hooks.onIgnored?.(field, id);
          labels?.pass(id);
          candidate?.skip(id);
        },
      };
      for (const { source, range } of pieces) {
        for await (const batch of readRange<unknown>(source, options, range)) {
          await candidate?.prepare(batch.length);
          this.add(batch, labels, candidate);
        }
      }
      this.observed.join = labels?.counts;
      this.observed.candidateJoin = await candidate?.finish();
    } catch (error) {
      throw error instanceof InputError && error.place?.offset
        ? new InputError(inWholeFile(error.place), error.problem, error.reason, error.code)
        : error;
    } finally {
      await candidate?.close();
    }
    this.observed.labels = [...this.vocabulary.labels];
    this.observed.predictions = [...this.vocabulary.predictions];
    return this;
  }

  merge({ snapshot, observed, panes }: Part): this {
    this.accumulator.merge(restore<BuiltIn>(snapshot));
    mergeObservations(this.observed, observed);
    if (panes && this.windows instanceof TimeWindows) this.windows.load(panes);
    return this;
  }

  part(): Part {
    const { windows, observed } = this;
    const panes = windows instanceof TimeWindows && !isOrdered(this.job) ? windows.state() : undefined;
    return { snapshot: this.accumulator.toJSON(), observed, panes };
  }

  /** Emits the windows that are still open. */
  finish(): this {
    for (const window of this.windows?.flush() ?? []) this.emit(window);
    return this;
  }

  private add(
    batch: FileBatch<unknown>,
    labels: IdFile<unknown> | undefined,
    candidate: CandidateFile | undefined,
  ): void {
    const { observed } = this;
    const { label, prediction, scores } = batch.columns;
    if (scores && this.job.isGuess && this.job.recipe.task === "binary")
      throw new InputError(batch.place(0), "there are scores by class.", undefined, "other-task");
    observed.unusedWeight ||= batch.unused.some((name) => /^(sample.?)?weights?$/i.test(name));
    observed.withPrediction ||= prediction?.some((value) => value !== undefined) ?? false;
    observed.withoutPrediction ||= prediction?.includes(undefined) ?? true;

    if (!labels && !this.windows && !this.job.recipe.paired && this.addWhole(batch)) {
      this.learn(label ?? [], prediction ?? []);
      return;
    }
    for (let i = 0; i < batch.length; i++) this.addRow(batch.event(i), () => batch.place(i), labels, candidate);
  }

  private addRow(
    event: FileEvent<unknown>,
    place: () => Place,
    labels?: IdFile<unknown>,
    candidate?: CandidateFile,
  ): void {
    const other = candidate?.take(event, place);
    if (labels) event.label = labels.take(event, this.job.keepRepeats);
    if ((labels && event.label === undefined) || (candidate && !other)) return;
    const labelPlace = (): Place => labels?.placeOf(event.id) ?? place();
    if (other) checkSameLabel(event, other, labelPlace);
    const second = this.job.recipe.paired && pair(event, other?.event);
    try {
      this.accumulator.add(event);
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      const own = other && error.field.startsWith("candidate") ? other.place() : place();
      this.refuse(rowError(error.field === "label" ? labelPlace() : own, error));
      return;
    }
    this.observed.withCandidatePrediction ||= second?.prediction !== undefined;
    this.learn([event.label], [event.prediction, second?.prediction]);
    this.addToWindows(event);
  }

  /** False when the batch has a bad row. Nothing is added then, and the rows go one by one. */
  private addWhole(batch: FileBatch<unknown>): boolean {
    try {
      this.accumulator.addBatch(batch.columns);
      return true;
    } catch (error) {
      if (error instanceof InvalidEventError) return false;
      throw error;
    }
  }

  private addToWindows(event: FileEvent<unknown>): void {
    const { windows } = this;
    if (!windows) return;
    if (!windows.add(event, event.time ?? NaN)) this.observed.late++;
    for (const window of windows.due()) this.emit(window);
  }

  private learn(labels: readonly unknown[], predictions: readonly unknown[]): void {
    const { recipe } = this.job;
    if (recipe.task !== "binary") return;
    noteVocabulary(this.vocabulary.labels, labels, recipe.options.positive !== undefined);
    noteVocabulary(this.vocabulary.predictions, predictions, recipe.options.positive !== undefined);
  }

  private refuse(error: InputError): void {
    if (!this.job.skipInvalid) throw error;
    skip(this.observed, error);
  }

  private emit({ accumulator, ...info }: ClosedWindow<BuiltIn>): void {
    const { confidence, reference } = this.job;
    this.reference ??= reference && restore<BuiltIn>(reference);
    this.onWindow({ ...info, report: accumulator.report({ confidence, reference: this.reference }) });
  }
}
