import type { Report } from "../accumulators/report.js";
import { checkReportSize, classCount } from "../accumulators/report-size.js";
import { overallOf, restore } from "../accumulators/restore.js";
import { pickRows } from "../accumulators/shared/batch.js";
import type { SnapshotHeader } from "../accumulators/shared/types.js";
import { type BuiltIn, maker } from "../accumulators/tasks.js";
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
import { type CandidateFile, type CandidateRow, checkSameLabel, openCandidate } from "./candidate-file.js";
import { isWeightName } from "./header.js";
import { type IdFile, readLabels } from "./id-file.js";
import { IdJoin } from "./id-join.js";
import { closesWhileReading, countsEveryRow, isOrdered, type Job, type Piece } from "./job.js";
import { mergeObservations, noObservations, type Observations, observing, skip } from "./observations.js";
import { OpenWindowLimit } from "./open-windows.js";
import { pairer } from "./pairing.js";
import { type Filtered, RowFilter } from "./row-filter.js";
import { dealsRows, HeldRows, inOwnGroups } from "./row-order.js";
import { trafficMaker, WindowSample, weigher } from "./sampling.js";
import { countedColumns, rowsWithLabels, takes } from "./whole-batch.js";

/** What some of a job's rows came to, as JSON data. */
export interface Part {
  snapshot: SnapshotHeader;
  traffic?: SnapshotHeader;
  observed: Observations;
  /** The panes of time windows that wait for the end. */
  panes?: TimeWindowsState;
}

/** A label file that has been read for all of a job's shards, and the number of one of them. */
export interface SharedLabels {
  file: IdFile<unknown>;
  shard: number;
}

function windowsOf(job: Job): Windows<BuiltIn | WindowSample> | undefined {
  const { recipe, windows, withTraffic } = job;
  const make = (withTraffic ? () => new WindowSample(job) : maker(recipe)) as () => BuiltIn;
  if (!windows) return undefined;
  if ("count" in windows) return new CountWindows(make, windows);
  return new TimeWindows(make, { ...windows, lateness: windows.lateness ?? Infinity });
}

/** What a job's rows meet on their way to its accumulator. */
interface Stages {
  filter: RowFilter;
  candidate?: CandidateFile;
  pair?: ReturnType<typeof pairer>;
  held?: HeldRows;
  weigh?: ReturnType<typeof weigher>;
}

/** One job's state. Rows are read into it, or parts that were read elsewhere are merged in, in file order. */
export class Evaluation {
  accumulator: BuiltIn;
  /** For a small comparison: the same rows in more groups, which give a better report and merge with no other shard. */
  finest: BuiltIn | undefined;
  /** Every prediction, labelled or not, if the job asks for that. */
  readonly traffic: BuiltIn | undefined;
  readonly observed = noObservations();
  private windows: Windows<BuiltIn | WindowSample> | undefined;
  /** The rows since the last with a label. Windows of so many rows count those with a label, and take these with the next. */
  private earlier: BuiltIn | undefined;
  private readonly limit: OpenWindowLimit;
  private references: Record<string, BuiltIn> | undefined;
  private readonly vocabulary = { labels: new Set<string>(), predictions: new Set<string>() };

  constructor(
    readonly job: Job,
    private readonly onWindow: (window: WindowReport<Report>) => void = () => {},
  ) {
    this.accumulator = maker(job.recipe)();
    this.traffic = job.withTraffic && trafficMaker(job)();
    this.windows = windowsOf(job);
    this.limit = new OpenWindowLimit(job.isOnThreads);
  }

  /** Reads the job's label file, if it has one. */
  async readLabels(): Promise<IdFile<unknown> | undefined> {
    const { labels, read } = this.job;
    return labels && readLabels(labels, { ...read, ...this.hooks });
  }

  /** Reads the label file too, unless it is `shared`. */
  async read(pieces: readonly Piece[], onProgress?: (bytes: number) => void, shared?: SharedLabels): Promise<this> {
    const { job, hooks } = this;
    let candidate: CandidateFile | undefined;
    try {
      const labelFile = shared?.file ?? (await this.readLabels());
      const labels = labelFile && new IdJoin(labelFile, hooks.onIgnored, shared?.shard);
      candidate = job.candidate && (await openCandidate(job.candidate, hooks));
      const held = dealsRows(job) ? new HeldRows() : undefined;
      const filter = new RowFilter(job, labels);
      const stages = { filter, candidate, held, weigh: weigher(job), pair: job.recipe.paired && pairer(job) };
      const options: ReadOptions = {
        ...job.read,
        ...hooks,
        ...(labels && { label: false }),
        onProgress,
        keepsStored: true,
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
          await candidate?.prepare(batch);
          this.add(batch, stages);
          this.checkOpenWindows(batch.length);
        }
      }
      Object.assign(this.observed, filter.observed, await candidate?.finish());
      this.countAgain(held?.shuffled());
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

  merge({ snapshot, traffic, observed, panes }: Part): this {
    if (traffic) this.traffic?.merge(restore<BuiltIn>(traffic));
    this.accumulator.merge(restore<BuiltIn>(snapshot));
    mergeObservations(this.observed, observed);
    if (panes && this.windows instanceof TimeWindows) this.windows.load(panes);
    this.checkOpenWindows(Infinity);
    return this;
  }

  part(): Part {
    const { windows, observed } = this;
    const panes = windows instanceof TimeWindows && !isOrdered(this.job) ? windows.state() : undefined;
    return { snapshot: this.accumulator.toJSON(), traffic: this.traffic?.toJSON(), observed, panes };
  }

  /** Emits the windows that are still open. */
  finish(): this {
    for (const window of this.windows?.flush() ?? []) this.emit(window);
    return this;
  }

  private get hooks(): ReturnType<typeof observing> & { onInvalid(error: InputError): void } {
    return { ...observing(this.observed), onInvalid: (error) => this.refuse(error) };
  }

  private add(batch: FileBatch<unknown>, stages: Stages): void {
    const { observed } = this;
    const { prediction, scores } = batch.columns;
    if (scores && this.job.isGuess && this.job.recipe.task === "binary")
      throw new InputError(batch.place(0), "there are scores by class.", undefined, "other-task");
    if (this.job.read.weight === undefined) observed.unusedWeight ??= batch.unused.find(isWeightName);
    observed.withPrediction ||= prediction?.some((value) => value !== undefined) ?? false;
    observed.withoutPrediction ||= prediction?.includes(undefined) ?? true;

    const filtered = stages.filter.apply(batch);
    if (this.takesBatches && this.addWhole(batch, filtered)) return;
    const { rows } = filtered;
    for (let i = 0, next = 0; i < batch.length; i++) {
      const other = stages.candidate?.take(batch, i);
      if (rows && rows[next] !== i) continue;
      next++;
      if (other || !stages.candidate) this.addRow(batch, i, filtered, other, stages);
    }
  }

  /** Whether rows may be counted a column at a time, as they can be unless each needs work of its own. */
  private get takesBatches(): boolean {
    const { job, windows } = this;
    if (job.recipe.paired) return false;
    return !windows || (windows instanceof TimeWindows && windows.takesBatches && !this.traffic);
  }

  private addRow(
    batch: FileBatch<unknown>,
    index: number,
    filtered: Filtered,
    other: CandidateRow | undefined,
    { pair, held, weigh }: Stages,
  ): void {
    const event = batch.event(index);
    if (filtered.labels[index] !== undefined) event.label = filtered.labels[index];
    const labelPlace = (): Place => filtered.labelPlace(index);
    const isLabelled = event.label !== undefined || !this.traffic;
    if (other && isLabelled) checkSameLabel(event, other, labelPlace);
    const second = pair?.(event, other?.event);
    let labelled: FileEvent<unknown> | undefined;
    try {
      labelled = isLabelled ? (weigh?.(event) ?? event) : undefined;
      if (labelled) {
        held?.prepare(labelled);
        this.accumulator.add(labelled);
      }
      this.traffic?.add(event);
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      if (!isLabelled && !countsEveryRow(this.job)) return;
      const own = other && error.field.startsWith("candidate") ? other.place() : batch.place(index);
      this.refuse(rowError(error.field === "label" ? labelPlace() : own, error));
      return;
    }
    if (labelled) held?.hold(labelled);
    this.observed.withCandidatePrediction ||= second !== undefined;
    this.learn([event.label], [event.prediction, second]);
    this.addToWindows(event, labelled);
  }

  /** Counts the rows afresh in this order. Windows that close while reading, or have traffic, keep theirs. */
  private countAgain(rows: readonly FileEvent<unknown>[] | undefined): void {
    const { job } = this;
    if (!rows) return;
    const windows = closesWhileReading(job.windows) || this.traffic ? undefined : windowsOf(job);
    [this.accumulator, this.windows] = [maker(job.recipe)(), windows ?? this.windows];
    for (const row of rows) {
      this.accumulator.add(row);
      windows?.add(row, row.time ?? NaN);
    }
    this.finest = inOwnGroups(job, rows, classCount(overallOf(this.accumulator)));
  }

  /** False when a labelled row is bad. Nothing is added then, and the rows go one by one. */
  private addWhole(batch: FileBatch<unknown>, { rows, labels }: Filtered): boolean {
    const { traffic, windows } = this;
    const all = countedColumns(batch, labels);
    const counted = rows ? pickRows(all, rows) : all;
    const labelled = traffic ? pickRows(counted, rowsWithLabels(counted)) : counted;
    if (!takes(this.accumulator, labelled)) return false;
    if (windows instanceof TimeWindows) windows.addBatch(labelled, labelled.time ?? []);
    this.learn(labelled.label ?? [], labelled.prediction ?? []);
    if (traffic && takes(traffic, counted)) this.learn([], counted.prediction ?? []);
    else if (traffic) for (const i of rows ?? Array(batch.length).keys()) this.addToTraffic(traffic, batch, i);
    return true;
  }

  private addToTraffic(traffic: BuiltIn, batch: FileBatch<unknown>, index: number): void {
    try {
      traffic.add(batch.event(index));
      this.learn([], [batch.columns.prediction?.[index]]);
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      if (countsEveryRow(this.job)) this.refuse(rowError(batch.place(index), error));
    }
  }

  private addToWindows(row: FileEvent<unknown>, labelled: FileEvent<unknown> | undefined): void {
    const { windows, earlier } = this;
    if (!windows) return;
    const waits = !labelled && windows instanceof CountWindows;
    this.earlier = waits ? (earlier ?? trafficMaker(this.job)()).add(row) : undefined;
    if (waits) return;
    if (!windows.add(this.traffic ? { row, labelled, earlier } : row, row.time ?? NaN)) this.observed.late++;
    for (const window of windows.due()) this.emit(window);
  }

  private checkOpenWindows(newRows: number): void {
    const { windows, job } = this;
    if (windows instanceof TimeWindows && !closesWhileReading(job.windows)) this.limit.check(windows.held, newRows);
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

  private emit({ accumulator, ...info }: ClosedWindow<BuiltIn | WindowSample>): void {
    const labelled = accumulator instanceof WindowSample ? accumulator.labelled : accumulator;
    if (this.traffic && overallOf(labelled).count === 0) return;
    const { confidence, reference = {} } = this.job;
    this.references ??= Object.fromEntries(
      Object.entries(reference).flatMap(([name, snapshot]) => (snapshot ? [[name, restore<BuiltIn>(snapshot)]] : [])),
    );
    checkReportSize(labelled);
    this.onWindow({ ...info, report: accumulator.report({ confidence, ...this.references }) });
  }
}
