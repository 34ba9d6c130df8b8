/** Past this many predicted classes, further ones count in the totals of `LabelCoverage` alone. */
const MAX_COVERAGE_CLASSES = 10_000;

/** How many predictions have had their label. */
export interface Coverage {
  predictions: number;
  labelled: number;
  /** `labelled / predictions`; NaN before any prediction. */
  coverage: number;
}

/** What has become of every record. Where classes differ in coverage, the joined events are a biased sample. */
export interface LabelCoverage extends Coverage {
  byPrediction: Record<string, Coverage>;
  waiting: { predictions: number; labels: number };
  unmatched: { predictions: number; labels: number };
  /** Records whose id was already waiting or matched. The first one counted. */
  duplicates: number;
}

/** `CoverageCounts` as JSON data. */
export interface CoverageState {
  predictions: number;
  labelled: number;
  waiting: LabelCoverage["waiting"];
  unmatched: LabelCoverage["unmatched"];
  duplicates: number;
  /** For each predicted class, its predictions and those labelled. */
  byClass: [string, [number, number]][];
}

const coverageOf = (predictions: number, labelled: number): Coverage => ({
  predictions,
  labelled,
  coverage: labelled / predictions,
});

/** Counts what has become of the predictions and labels that are joined by id. */
export class CoverageCounts {
  readonly waiting: LabelCoverage["waiting"];
  readonly unmatched: LabelCoverage["unmatched"];
  duplicates: number;
  private predictions: number;
  private labelled: number;
  private readonly byClass: Map<string, [number, number]>;

  constructor(state?: CoverageState) {
    this.waiting = { predictions: 0, labels: 0, ...state?.waiting };
    this.unmatched = { predictions: 0, labels: 0, ...state?.unmatched };
    this.duplicates = state?.duplicates ?? 0;
    this.predictions = state?.predictions ?? 0;
    this.labelled = state?.labelled ?? 0;
    this.byClass = new Map(structuredClone(state?.byClass));
  }

  /** Counts a prediction of some classes by what has become of it or, with -1, no longer. */
  count(classes: readonly string[], outcome: "waiting" | "labelled" | "unmatched", sign: number): void {
    const labelled = outcome === "labelled" ? sign : 0;
    this.predictions += sign;
    this.labelled += labelled;
    if (outcome !== "labelled") (outcome === "waiting" ? this.waiting : this.unmatched).predictions += sign;
    for (const name of classes) {
      if (!this.byClass.has(name) && this.byClass.size < MAX_COVERAGE_CLASSES) this.byClass.set(name, [0, 0]);
      const counts = this.byClass.get(name);
      if (!counts) continue;
      counts[0] += sign;
      counts[1] += labelled;
    }
  }

  coverage(): LabelCoverage {
    const { predictions, labelled, waiting, unmatched, duplicates, byClass } = this.state();
    const byPrediction = Object.fromEntries(byClass.map(([name, counts]) => [name, coverageOf(...counts)]));
    return { ...coverageOf(predictions, labelled), byPrediction, waiting, unmatched, duplicates };
  }

  state(): CoverageState {
    const { predictions, labelled, waiting, unmatched, duplicates } = this;
    const byClass = [...this.byClass].filter(([, [count]]) => count > 0);
    return structuredClone({ predictions, labelled, waiting, unmatched, duplicates, byClass });
  }
}
