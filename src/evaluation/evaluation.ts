import type { Report } from "../accumulators/report.js";
import { restore } from "../accumulators/restore.js";
import { type BuiltIn, maker } from "../accumulators/tasks.js";
import type { SnapshotHeader } from "../accumulators/types.js";
import { InvalidEventError } from "../base/errors.js";
import type { FileBatch, FileEvent } from "../files/batches.js";
import { InputError, rowError } from "../files/input-error.js";
import type { ReadOptions } from "../files/options.js";
import { readRange } from "../files/read.js";
import { inWholeFile } from "../files/split.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { CountWindows } from "../stream/windows/count-windows.js";
import { TimeWindows, type TimeWindowsState } from "../stream/windows/time-windows.js";
import type { ClosedWindow, Windows } from "../stream/windows/window.js";
import { type Findings, MAX_VOCABULARY, mergeFindings, noFindings, skip } from "./findings.js";
import { isOrdered, type Job, type Piece } from "./job.js";
import { LabelFile } from "./label-file.js";

/** What some of a job's rows came to, as JSON data. */
export interface Part {
  snapshot: SnapshotHeader;
  findings: Findings;
  /** The panes of time windows that wait for the end. */
  panes?: TimeWindowsState;
}

/** One job's state. Rows are read into it, or parts that were read elsewhere are merged in, in file order. */
export class Evaluation {
  readonly accumulator: BuiltIn;
  readonly findings = noFindings();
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
    const options: ReadOptions = { ...job.read, onProgress, onInvalid: (error) => this.refuse(error) };
    try {
      const labels = job.labels === undefined ? undefined : await LabelFile.read(job.labels, options);
      for (const { source, range } of pieces) {
        for await (const batch of readRange<unknown>(source, labels ? { ...options, label: false } : options, range)) {
          this.add(batch, labels);
        }
      }
      this.findings.join = labels?.counts;
    } catch (error) {
      throw error instanceof InputError && error.place?.offset
        ? new InputError(inWholeFile(error.place), error.problem, error.reason, error.code)
        : error;
    }
    this.findings.labels = [...this.vocabulary.labels];
    this.findings.predictions = [...this.vocabulary.predictions];
    return this;
  }

  merge({ snapshot, findings, panes }: Part): this {
    this.accumulator.merge(restore<BuiltIn>(snapshot));
    mergeFindings(this.findings, findings);
    if (panes && this.windows instanceof TimeWindows) this.windows.load(panes);
    return this;
  }

  part(): Part {
    const { windows, findings } = this;
    const panes = windows instanceof TimeWindows && !isOrdered(this.job) ? windows.state() : undefined;
    return { snapshot: this.accumulator.toJSON(), findings, panes };
  }

  /** Emits the windows that are still open. */
  finish(): this {
    for (const window of this.windows?.flush() ?? []) this.emit(window);
    return this;
  }

  private add(batch: FileBatch<unknown>, labels: LabelFile | undefined): void {
    const { findings } = this;
    const { label, prediction } = batch.columns;
    findings.unusedWeight ||= batch.unused.some((name) => /^(sample.?)?weights?$/i.test(name));
    findings.withPrediction ||= prediction?.some((value) => value !== undefined) ?? false;
    findings.withoutPrediction ||= prediction?.includes(undefined) ?? true;

    if (!labels && !this.windows && this.addWhole(batch)) {
      this.learn(label ?? [], prediction ?? []);
      return;
    }
    for (let i = 0; i < batch.length; i++) {
      const event = batch.event(i);
      if (labels) event.label = labels.take(event.id ?? "");
      if (labels && event.label === undefined) continue;
      try {
        this.accumulator.add(event);
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
        this.refuse(
          rowError(labels && error.field === "label" ? labels.placeOf(event.id ?? "") : batch.place(i), error),
        );
        continue;
      }
      this.learn([event.label], [event.prediction]);
      this.addToWindows(event);
    }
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
    if (!windows.add(event, event.time ?? NaN)) this.findings.late++;
    for (const window of windows.due()) this.emit(window);
  }

  private learn(labels: readonly unknown[], predictions: readonly unknown[]): void {
    const { positive } = this.job.recipe.options;
    if (positive === undefined) return;
    const note = (known: Set<string>, names: readonly unknown[]): void => {
      for (const name of names) if (typeof name === "string" && known.size < MAX_VOCABULARY) known.add(name);
    };
    note(this.vocabulary.labels, labels);
    note(this.vocabulary.predictions, predictions);
  }

  private refuse(error: InputError): void {
    if (!this.job.skipInvalid) throw error;
    skip(this.findings, error);
  }

  private emit({ accumulator, ...info }: ClosedWindow<BuiltIn>): void {
    const { confidence, reference } = this.job;
    this.reference ??= reference && restore<BuiltIn>(reference);
    this.onWindow({ ...info, report: accumulator.report({ confidence, reference: this.reference }) });
  }
}
