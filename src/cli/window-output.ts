import { overallReport, type Report, type UnlabelledReport } from "../accumulators/report.js";
import type { WindowSink } from "../evaluation/evaluate.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { countText, figureText, timeText } from "../render/format.js";
import { figureName, valueAt } from "../render/summary.js";
import type { TimePoint } from "../render/time-plot.js";
import { windowFigures } from "../render/traffic-summary.js";
import type { OutputFlags } from "./output-flags.js";
import { failure, type Requirement } from "./require.js";
import { clearProgress, readerHasLeft, UsageError } from "./terminal.js";

/** A file's windows are held back up to this many characters, so that a run that fails prints none of them. */
const MAX_HELD = 32 * 2 ** 20;
/** The most windows that an HTML report plots. */
const MAX_POINTS = 1_000_000;

/** Prints windows as they close, judges each by the requirements, and keeps their main figures for the plot. */
export class WindowOutput implements WindowSink {
  points: TimePoint[] = [];
  private count = 0;
  private held = "";
  private shown = false;
  private readonly failures = new Map<Requirement, { count: number; first: string }>();

  constructor(
    private readonly flags: OutputFlags,
    readonly timed: boolean,
    /** Whether the input is a pipe, whose windows are printed at once. */
    private readonly live: boolean,
  ) {}

  add(window: WindowReport<Report | UnlabelledReport>): void {
    const { start, end, partial, late, report } = window;
    const name = this.timed ? timeText(start) : `${start} to ${end}`;
    const overall = overallReport(report);
    const paths = windowFigures(overall);
    const values = paths.map((path) => valueAt(overall, path));
    for (const each of this.flags.require ?? []) {
      const why = failure(each, report);
      const { count, first } = this.failures.get(each) ?? { count: 0, first: `${name}, where ${why}` };
      if (why) this.failures.set(each, { count: count + 1, first });
    }
    if (this.flags.html !== undefined && this.points.push({ start, end, values }) > MAX_POINTS) {
      throw new UsageError(`--html plots ${MAX_POINTS} windows at most. Use a longer --step.`);
    }

    const headings = ["events", ...paths.map(figureName)];
    const row = (first: string, cells: string[]): string =>
      `${first.padEnd(23)}${cells.map((cell, k) => cell.padStart(Math.max(9, headings[k].length + 2))).join("")}\n`;
    if (this.flags.json) this.print(`${JSON.stringify({ start, end, report, partial, late })}\n`);
    else {
      if (this.count === 0) this.print(row(this.timed ? "window start (UTC)" : "window", headings));
      this.print(row(name, [countText(overall.count), ...values.map(figureText)]));
    }
    this.count++;
  }

  reset(): boolean {
    [this.points, this.count, this.held] = [[], 0, ""];
    this.failures.clear();
    return !this.shown;
  }

  /** Why the windows fail a requirement; undefined when every one passes. */
  failure(requirement: Requirement): string | undefined {
    const failed = this.failures.get(requirement);
    if (this.count === 0) return "there is no window";
    return failed && `in ${failed.count} of ${this.count} windows. The first is ${failed.first}`;
  }

  finish(): void {
    if (!this.flags.json) this.held += "\n";
    this.flush();
  }

  private print(text: string): void {
    this.held += text;
    if (this.live || this.shown || this.held.length > MAX_HELD) this.flush();
  }

  private flush(): void {
    const { save, html, require } = this.flags;
    // Nothing else is waiting on the rest of a pipe that may never end.
    if (readerHasLeft && !(save || html || require)) process.exit(0);
    clearProgress();
    if (save !== "-") process.stdout.write(this.held);
    this.held = "";
    this.shown = true;
  }
}
