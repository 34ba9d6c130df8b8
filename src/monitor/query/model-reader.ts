import { overallReport } from "../../accumulators/report.js";
import type { ReportOptions } from "../../accumulators/shared/types.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import { DAY } from "../../base/calendar.js";
import { show, showList } from "../../base/errors.js";
import type { Finding } from "../../input/finding.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import type { Change } from "../model/changed-hours.js";
import { CHANGED } from "../model/changed-hours.js";
import { TOLERANCE } from "../model/clock.js";
import type { Model } from "../model/model.js";
import type { ListedWindow } from "../model/window-list.js";
import { Refusal } from "../refusal.js";
import type { Range } from "../storage/cells/tiers.js";
import { ALL_TIME } from "../storage/events/segment.js";
import type { CellSource } from "./cell-source.js";
import { allTime, during, ofWindow } from "./cell-source.js";
import { type Chart, chartOf, type Drawing, type Period } from "./chart.js";
import type { Compared } from "./comparison.js";
import { unlessRebuilding } from "./event-limits.js";
import type { ExampleFilter, Examples } from "./examples.js";
import { examplesOf } from "./examples.js";
import { findingsIn } from "./findings.js";
import { JudgedTimes } from "./judged-times.js";
import { labellingOf, versionOf } from "./labelling.js";
import type { PastThreshold } from "./past-threshold.js";
import { pastThreshold } from "./past-threshold.js";
import { extentOf, type PeriodChoice, periodOf } from "./period.js";
import type { References } from "./query.js";
import { Query } from "./query.js";
import type { ModelReference } from "./reference.js";
import type { Reports } from "./reports.js";
import { reportsOf } from "./reports.js";
import type { Selection } from "./selection.js";
import { latestSettled } from "./settled.js";
import type { SpanView } from "./span-reader.js";
import { SpanReader } from "./span-reader.js";
import type { CheckedStatus, ModelStatus } from "./status.js";
import { statusOf } from "./status.js";
import { stepGrid, stepsOf } from "./steps.js";
import type { Figures, WindowReading, WindowRecord } from "./windows.js";
import { figuresOf, readWindow, storedFigures, windowBounds } from "./windows.js";

export type { Change, ListedWindow };
export { CHANGED };

/** The only way to read a model. A runner lends one to a job that holds the model's lock. */
export class ModelReader {
  readonly settings: ModelSettings;
  readonly times: JudgedTimes;

  constructor(
    readonly name: string,
    private readonly model: Model,
    private readonly reference: ModelReference | undefined,
    readonly now: number,
    readUntil?: number,
  ) {
    this.settings = model.settings;
    this.times = new JudgedTimes(model, now, readUntil);
  }

  /** When a prediction or a shard last came. */
  get lastHeard(): number | null {
    return this.model.lastHeard;
  }

  /** Text that changes with each command, and when a rebuild ends. */
  get version(): string {
    const { clock, commands, history } = this.model;
    return `${clock.steady} ${commands} ${history.index.staleCount === 0}`;
  }

  /** A number that changes whenever something that had counted is corrected or undone. */
  get corrections(): number {
    return this.model.indexer.corrections;
  }

  get challengers(): string[] {
    return this.model.challengers.names;
  }

  /** The classes that came first, as many as `/metrics` names. */
  get firstClasses(): string[] {
    return this.model.classes.firstClasses;
  }

  /** The events of a range or, with none, of all time. */
  query(range?: Range, selection?: Selection): Query {
    return new Query(range ? during(this.model, range) : allTime(this.model), selection);
  }

  /** `whole` saves merging the cells of all time again. */
  status(whole = this.query()): Promise<ModelStatus> {
    return statusOf(this.name, this.model, this.now, whole);
  }

  async checkedStatus(): Promise<CheckedStatus> {
    const whole = this.query();
    const findings = (await this.findings(whole)).map(({ code, message }) => ({ code, message }));
    return { ...(await this.status(whole)), findings };
  }

  /** What is suspect about its input. */
  findings(whole = this.query()): Promise<Finding[]> {
    return findingsIn(this.model, whole, this.now);
  }

  /** Sentences on what keeps the reference or the challengers from working. */
  async warnings(): Promise<string[]> {
    const { count = 0, message = "", time = -Infinity } = this.model.challengers.leftOut ?? {};
    const leftOut = `Predictions of challengers have been left out, ${count} so far. The latest is ${message}`;
    return [
      ...((this.reference && (await unlessRebuilding(this.reference.warnings(this.now)))) ?? []),
      ...(this.now - time < DAY ? [leftOut] : []),
    ];
  }

  /** Text that changes whenever the reference may have. */
  get referenceVersion(): string {
    return this.reference?.version(this.now) ?? "";
  }

  /** Text that changes whenever the figures of events that have not changed may have. */
  async contextVersion(): Promise<string> {
    return this.referenceVersion + versionOf(await labellingOf(this.model));
  }

  /** The reference, if there is one, of all that a selection matches and, `withSlices`, of each of its slices. */
  async references(selection: Selection, withSlices: boolean): Promise<References | undefined> {
    return this.reference?.for(selection, withSlices, this.now);
  }

  /** The reference of all that a selection matches. */
  readonly referenceFor = async (selection: Selection): Promise<Reference | undefined> =>
    (await this.references(selection, false))?.(undefined);

  /** The model against a challenger. */
  comparison(query: Query, name: string | undefined, options: ReportOptions = {}): Promise<Compared> {
    const names = this.challengers;
    const known = names.length > 0 ? `Its challengers are ${showList(names)}.` : "No event has had one.";
    if (name === undefined)
      throw new Refusal("bad-request", `Name one of the model's challengers with with=NAME. ${known}`);
    if (!names.includes(name)) throw new Refusal("not-found", `The model has no challenger ${show(name)}. ${known}`);
    return query.versus(name, options);
  }

  /** A page of the kept events that match. */
  examples(range: Range | undefined, selection: Selection, filter: ExampleFilter): Promise<Examples> {
    return examplesOf(this.model, range ?? ALL_TIME, selection, filter);
  }

  pastThreshold(range: Range | undefined): PastThreshold {
    return pastThreshold(this.model, range);
  }

  /** The closed windows, less any that a clock which was ahead has left in the future. */
  get pastWindows(): ListedWindow[] {
    return this.model.windows.closed.filter(({ end }) => end <= this.now + TOLERANCE);
  }

  /** The bounds of the listed windows and the open ones, by their ends. */
  get windowBounds(): Bounds[] {
    return windowBounds(this.model);
  }

  /** A window, if it has closed and is listed. */
  listed(bounds: Bounds): ListedWindow | undefined {
    return this.model.windows.find(bounds);
  }

  /** Whether every window with events is listed from a time on. */
  listsAllFrom(time: number): boolean {
    return this.model.windows.listsAllFrom(time);
  }

  window(bounds: Bounds, reading: WindowReading): Promise<WindowRecord | undefined> {
    return readWindow(this.model, bounds, this.now, { ...reading, reference: this.referenceFor });
  }

  /** The same figures as a window's, for any query. */
  figures(query: Query, reading: WindowReading): Promise<Figures> {
    return figuresOf(query, { ...reading, reference: this.referenceFor });
  }

  async reports(query: Query, selection: Selection): Promise<Reports> {
    return reportsOf(query, await this.referenceFor(selection));
  }

  /** The reports of a window. Undefined if it cannot be cut to the selection. */
  async windowReports(bounds: Bounds, selection: Selection): Promise<Reports | undefined> {
    const stored = storedFigures(this.model, bounds);
    if (stored)
      return selection.only?.size || selection.weight !== undefined
        ? undefined
        : { ...stored, quality: overallReport(stored.report) };
    return this.reports(new Query(ofWindow(this.model, bounds, !this.listed(bounds)), selection), selection);
  }

  /** The cells of a closed window. */
  cellsOf(window: Bounds): CellSource {
    return ofWindow(this.model, window, false);
  }

  latestSettled(): Promise<CellSource | undefined> {
    return latestSettled(this.model, this.pastWindows);
  }

  steps(range: Range, step: number, timeZone: string | undefined): Range[] {
    return stepsOf(this.model, range, stepGrid(step, range.from, timeZone));
  }

  period(choice: PeriodChoice): Promise<Period> {
    return periodOf(this.model, choice, this.now);
  }

  /** Where its events start and end. */
  get extent(): Range {
    return extentOf(this.model, this.now);
  }

  chart(period: Period, drawing: Drawing): Chart {
    return chartOf(this.model, period, drawing);
  }

  /** What the rules with one view read. */
  async spans(view: SpanView): Promise<SpanReader> {
    const { series, by, withSlices, withScores } = view;
    const references = series === "traffic" && withScores ? await this.references({ by }, withSlices) : undefined;
    return new SpanReader(this.model, view, references, series === "quality" ? await labellingOf(this.model) : {});
  }
}
