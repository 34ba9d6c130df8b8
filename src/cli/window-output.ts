import { type AnyReport, isComparison } from "../accumulators/report.js";
import type { WindowSink } from "../evaluation/evaluate.js";
import type { WindowReport } from "../operators/windowed-metrics.js";
import { counted } from "../render/format.js";
import type { Verdict } from "../render/run.js";
import { tableText } from "../render/text-table.js";
import type { WindowAxis } from "../render/time-plot.js";
import { MAX_SLICE_NAME, PARTIAL, WindowDigest, windowHeader, windowName, windowRows } from "../render/windows.js";
import type { OutputFlags } from "./output-flags.js";
import { type Requirement, verdictOn } from "./require.js";
import { clearProgress, readerHasLeft, UsageError } from "./terminal.js";

/** A file's windows are held back up to this many characters, so that a run that fails prints none of them. */
const MAX_HELD = 32 * 2 ** 20;
/** The most windows that an HTML report plots. */
const MAX_POINTS = 1_000_000;
/** Rows are printed as they come, so the columns are as wide as what they usually hold. */
const WIDTHS = { name: 29, count: 7, figure: 7, interval: 13, difference: 20 };

/** Prints windows as they close, judges each by the requirements, and keeps their main figures for the plot. */
export class WindowOutput implements WindowSink {
  digest: WindowDigest;
  private count = 0;
  private hasPartial = false;
  private held = "";
  private shown = false;
  private readonly ranges = new Map<Requirement, [least: number, most: number]>();
  private readonly failures = new Map<Requirement, { count: number; first: string }>();

  constructor(
    private readonly flags: OutputFlags,
    private readonly axis: WindowAxis,
    /** Whether the input is a pipe, whose windows are printed at once. */
    private readonly live: boolean,
  ) {
    this.digest = new WindowDigest(axis);
  }

  add(window: WindowReport<AnyReport>): void {
    const { start, end, partial, late, report } = window;
    const requirements = this.flags.require?.map((each) => verdictOn(each, report));
    for (const [k, each] of this.flags.require?.entries() ?? []) {
      const { found, value, passed } = (requirements ?? [])[k];
      const [least, most] = this.ranges.get(each) ?? [value, value];
      this.ranges.set(each, [Math.min(least, value), Math.max(most, value)]);
      if (passed) continue;
      const name = windowName(window, this.axis) + (partial ? " (partial)" : "");
      const { count, first } = this.failures.get(each) ?? { count: 0, first: `${name}, where ${found}` };
      this.failures.set(each, { count: count + 1, first });
    }
    if (this.flags.html !== undefined) {
      if (this.count >= MAX_POINTS)
        throw new UsageError(`--html plots ${MAX_POINTS} windows at most. Use a longer --step.`);
      this.digest.add(
        window,
        requirements?.some(({ passed }) => !passed),
      );
    }
    this.print(
      `${this.flags.json ? JSON.stringify({ start, end, report, partial, late, requirements }) : this.rowsOf(window)}\n`,
    );
    this.hasPartial ||= partial;
    this.count++;
  }

  reset(): boolean {
    [this.digest, this.count, this.hasPartial, this.held] = [new WindowDigest(this.axis), 0, false, ""];
    this.failures.clear();
    this.ranges.clear();
    return !this.shown;
  }

  /** Whether every window meets a requirement. */
  verdictOn(requirement: Requirement): Verdict {
    const [condition, failed] = [requirement.text, this.failures.get(requirement)];
    if (this.count === 0) return { condition, found: "there is no window", passed: false };
    const range = this.ranges.get(requirement)?.map(requirement.shown).join(" to ");
    if (!failed) return { condition, found: `it is from ${range} in ${counted(this.count, "window")}`, passed: true };
    return {
      condition,
      found: `in ${failed.count} of ${this.count} windows. The first is ${failed.first}`,
      passed: false,
    };
  }

  finish(): void {
    if (!this.flags.json) this.held += this.hasPartial ? `${PARTIAL}\n\n` : "\n";
    this.flush();
  }

  private rowsOf(window: WindowReport<AnyReport>): string {
    const header = windowHeader(window, this.axis);
    const plain = this.flags.confidence === undefined ? WIDTHS.figure : WIDTHS.interval;
    const figure = isComparison(window.report) ? WIDTHS.difference : plain;
    const first = window.report.kind === "sliced" ? MAX_SLICE_NAME + 2 : WIDTHS.name;
    const widths = header.map(({ length }, k) => Math.max(length, [first, WIDTHS.count][k] ?? figure));
    return tableText([...(this.count === 0 ? [header] : []), ...windowRows(window, this.axis)], 1, widths);
  }

  private print(text: string): void {
    this.held += text;
    if (this.live || this.shown || this.held.length > MAX_HELD) this.flush();
  }

  private flush(): void {
    const { save, html, markdown, require, strict } = this.flags;
    // Nothing else is waiting on the rest of a pipe that may never end.
    if (readerHasLeft && this.live && !(save || html || markdown || require || strict)) process.exit(0);
    clearProgress();
    if (save !== "-" && markdown !== "-") process.stdout.write(this.held);
    this.held = "";
    this.shown = true;
  }
}
