import { isComparison, isUnlabelled, overallReport, type Report } from "../accumulators/report.js";
import type { TaskReport } from "../accumulators/task-report.js";
import { countOption } from "../base/checks.js";
import { InvalidOptionError } from "../base/errors.js";
import { figureAt } from "../metrics/figure-at.js";
import { FIGURES } from "../metrics/figures.js";

/** Where the classes past the limit are summed. */
const OTHER = "(other)";
/** How many classes get series of their own, unless `maxClasses` is given. */
export const DEFAULT_NAMED = 100;

/** One exported quantity. Each system adds its own prefix and suffix to `name`. */
export interface Family {
  name: string;
  help: string;
  type: "counter" | "ratio" | "gauge";
  labels: readonly string[];
}

/** One value of a family. */
export interface Sample {
  family: Family;
  labels: Record<string, string>;
  value: number;
}

/** Which model some reports are of. */
export interface ExporterOptions {
  /** The value of the `model` label. */
  model: string;
  /** How many classes get series of their own; the rest are summed as "(other)". Default 100. */
  maxClasses?: number;
}

/** Takes a model's reports. Both methods can be handed straight to `subscribe`. */
export interface Exporter {
  /** Sets the report of the whole stream. The counters come from it, so it must only ever grow. */
  total(report: Report): void;
  /** Sets the report of the latest window, or of a decayed stream. A revision of an older window is ignored. */
  window(latest: Report | { end: number; report: Report }): void;
  /** Removes this model's series. */
  stop(): void;
}

const EVENTS: Family = { name: "events", help: "Labelled events.", type: "counter", labels: ["model"] };
const CONFUSION: Family = {
  name: "confusion",
  help: "Weight in each confusion cell of each class.",
  type: "counter",
  labels: ["model", "class", "cell"],
};

const figure = (path: string, help: string, type: Family["type"] = "ratio"): [Family, string[]] => [
  {
    name: path.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`).replace(".", "_"),
    help,
    type,
    labels: ["model", "scope"],
  },
  path.split("."),
];
/** The path in a report of each family that is a figure. */
export const FIGURE_FAMILIES: ReadonlyMap<Family, readonly string[]> = new Map([
  ...[...FIGURES].flatMap(([path, { description, isSigned, isLoss }]) =>
    description ? [figure(path, description, isSigned || isLoss ? "gauge" : "ratio")] : [],
  ),
  figure("auc.lower", "Least that the exact AUC can be."),
  figure("auc.upper", "Most that the exact AUC can be."),
]);

/** Every family that a report can give. */
export const FAMILIES: readonly Family[] = [EVENTS, CONFUSION, ...FIGURE_FAMILIES.keys()];

/** Refuses now what would fail at every scrape, and so hide the other models too. */
function exportable(report: Report): TaskReport {
  if (!isComparison(report) && !isUnlabelled(report)) return overallReport(report);
  const problem = "must be of one model's labelled events. Of a paired report, export baseline and candidate apart.";
  throw new InvalidOptionError("report", undefined, problem);
}

/** One model's latest reports, as samples. An undefined figure gives none. */
export class ModelSamples {
  private total: TaskReport | undefined;
  private counted: TaskReport | undefined;
  private latest: { end: number; report: TaskReport } | undefined;

  /**
   * `named` are the classes with series of their own. One keeps them once it has them, or the counters would jump.
   * `takeRoom` is asked before a further one gets so many.
   */
  constructor(
    readonly options: ExporterOptions,
    private readonly named = new Set<string>(),
    private readonly takeRoom = (_series: number): boolean => true,
  ) {
    if (typeof options?.model !== "string") throw new InvalidOptionError("model", options?.model, "must be a name.");
    countOption("maxClasses", options.maxClasses ?? 1);
  }

  /** The counters come from `counted`, where the figures are of weighted events or only some. */
  setTotal(report: Report, counted = report): void {
    [this.total, this.counted] = [exportable(report), exportable(counted)];
  }

  setWindow(latest: Parameters<Exporter["window"]>[0]): void {
    const known = this.latest?.end ?? -Infinity;
    const { end, report } = "report" in latest ? latest : { end: known, report: latest };
    if (end >= known) this.latest = { end, report: exportable(report) };
  }

  /** The object that users hold. */
  exporter(stop: () => void): Exporter {
    return { total: (report) => this.setTotal(report), window: (latest) => this.setWindow(latest), stop };
  }

  samples(family: Family): Sample[] {
    const { model } = this.options;
    const keys = FIGURE_FAMILIES.get(family);
    if (keys) {
      return Object.entries({ total: this.total, window: this.latest?.report })
        .map(([scope, report]) => ({ family, labels: { model, scope }, value: figureAt(report, keys)?.value ?? NaN }))
        .filter(({ value }) => !Number.isNaN(value));
    }
    const { counted } = this;
    if (!counted) return [];
    return family === EVENTS ? [{ family, labels: { model }, value: counted.count }] : this.cells(counted);
  }

  private cells(report: TaskReport): Sample[] {
    const { model, maxClasses = DEFAULT_NAMED } = this.options;
    const classes = report.kind === "binary" ? { positive: report } : report.perClass;
    const sums = new Map<string, Sample>();
    for (const [name, { confusion }] of Object.entries<{ confusion: object }>(classes)) {
      const isNew = !this.named.has(name) && this.named.size < maxClasses;
      if (isNew && (report.kind === "binary" || this.takeRoom(Object.keys(confusion).length))) this.named.add(name);
      // UTF-8 cannot hold a lone surrogate, so names that differ only there are one series.
      const label = this.named.has(name) ? name.replace(/\p{Cs}/gu, "\ufffd") : OTHER;
      for (const [cell, value] of Object.entries(confusion) as [string, number][]) {
        const key = `${cell} ${label}`;
        sums.set(key, {
          family: CONFUSION,
          labels: { model, class: label, cell },
          value: value + (sums.get(key)?.value ?? 0),
        });
      }
    }
    return [...sums.values()];
  }
}
