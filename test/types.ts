// Compiled, never run: what the types must infer and what they must refuse.

import {
  type Accumulator,
  alertOn,
  BinaryAccumulator,
  type BinaryReport,
  type DecayOptions,
  decayedMetrics,
  finalMetrics,
  joinLabels,
  type MergedReport,
  MulticlassAccumulator,
  type MulticlassReport,
  MultilabelAccumulator,
  mergedMetrics,
  OperatorState,
  PairedAccumulator,
  type PairedReport,
  type RocPoint,
  restore,
  runningMetrics,
  runningSnapshots,
  ShardMerger,
  SlicedAccumulator,
  type SlicedReport,
  TrafficAccumulator,
  type TrafficReport,
  type WindowReport,
  windowedMetrics,
} from "metricfold";
import { type Observable, of } from "rxjs";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function emits<Expected>(): <Actual>(
  stream: Observable<Actual>,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void;

interface Outcome {
  id: string;
  label: number;
  score: number;
  time: Date;
  country: string;
}
declare const outcomes: Observable<Outcome>;
const make = () => new BinaryAccumulator();

emits<BinaryReport>()(outcomes.pipe(runningMetrics(make)));
emits<BinaryReport>()(outcomes.pipe(decayedMetrics(make, { halfLife: 1 })));
emits<MulticlassReport>()(outcomes.pipe(finalMetrics(() => new MulticlassAccumulator())));
emits<WindowReport<RocPoint[]>>()(
  outcomes.pipe(windowedMetrics(make, { count: 5, select: (each) => each.rocCurve() })),
);
emits<SlicedReport<BinaryReport>>()(outcomes.pipe(finalMetrics(() => new SlicedAccumulator(make, { by: "country" }))));
emits<BinaryReport>()(
  of({ id: 1, score: 0.5 }).pipe(joinLabels(of({ id: 1, label: true }), { ttl: 1 }), finalMetrics(make)),
);
outcomes.pipe(runningSnapshots(make, { shard: "a" }), mergedMetrics(), alertOn({ metric: "auc", below: 0.9 }));
type Two = Pick<BinaryReport, "recall" | "auc" | "intervals" | "withheld">;
const figures = ["recall", "auc"] as const;
emits<Two>()(of(make().report({ figures: ["recall", "auc"] })));
emits<Two>()(outcomes.pipe(runningMetrics(make, { figures: ["recall", "auc"] })));
emits<Two>()(outcomes.pipe(decayedMetrics(make, { halfLife: 1, figures })));
emits<WindowReport<Two>>()(outcomes.pipe(windowedMetrics(make, { count: 5, step: 1, figures })));
emits<SlicedReport<Two>>()(
  outcomes.pipe(finalMetrics(() => new SlicedAccumulator(make, { by: "country" }), { figures })),
);
emits<MergedReport<Two>>()(
  outcomes.pipe(
    runningSnapshots(make, { shard: "a" }),
    mergedMetrics<BinaryAccumulator, "recall" | "auc">({ figures }),
  ),
);
// @ts-expect-error It was not asked for.
make().report({ figures }).precision;
// @ts-expect-error There is no such figure.
runningMetrics(make, { figures: ["recal"] });
make().add({ label: 1, score: 1, time: 5 }).merge(restore<BinaryAccumulator>({}));
emits<TrafficReport>()(of({ score: 0.5 }).pipe(finalMetrics(() => new TrafficAccumulator(), { reference: make() })));
const both = of({ label: 1, baseline: { score: 0.4 }, candidate: { score: 0.7 }, user: "a" });
emits<PairedReport<BinaryReport>>()(both.pipe(finalMetrics(() => new PairedAccumulator(make, { cluster: "user" }))));
new PairedAccumulator(() => new MulticlassAccumulator()).report().difference.macro.f1.lower satisfies number;

const state = new OperatorState();
emits<WindowReport<number>>()(
  outcomes.pipe(windowedMetrics(make, { duration: "5m", state, select: (each) => each.report().count })),
);
emits<Two>()(outcomes.pipe(decayedMetrics(make, { halfLife: "1h", interval: 1000, figures, state })));
outcomes.pipe(
  joinLabels(outcomes, { ttl: "1d", state }),
  runningMetrics(make, { interval: "1s", state }),
  alertOn({ metric: "auc", below: 0.9, state }),
);
// Options that a program has typed for itself take a duration as text.
const decay: DecayOptions<BinaryAccumulator, BinaryReport> = { halfLife: "1h" };
decayedMetrics(make, decay);
// @ts-expect-error A restarted replica takes a new run.
runningSnapshots(make, { shard: "a", state });
emits<BinaryAccumulator>()(of(restore({}, { kind: "binary" })));
// @ts-expect-error There is no such kind.
restore({}, { kind: "binery" });

// These matter under exactOptionalPropertyTypes.
declare const maybe: number | undefined;
const unsure = { label: 1, prediction: maybe, score: maybe, weight: maybe };
of(unsure).pipe(runningMetrics(make));
make()
  .add(unsure)
  .addBatch({ label: [1], score: undefined });
new MulticlassAccumulator().add({ ...unsure, scores: undefined });
new MultilabelAccumulator().add({ label: [], prediction: undefined, scores: undefined, weight: maybe });
new TrafficAccumulator().add(unsure);
new PairedAccumulator(make).add({ label: 1, baseline: unsure, candidate: unsure, weight: maybe, id: maybe });
new ShardMerger().put({ shard: "a", sequence: maybe, snapshot: {} });

interface Mean extends Accumulator<{ score: number }, { mean: number }> {}
declare const mean: () => Mean;
emits<WindowReport<{ mean: number }>>()(outcomes.pipe(windowedMetrics(mean, { duration: 5 })));

// @ts-expect-error An event needs a label.
of({ score: 1 }).pipe(runningMetrics(make));
// @ts-expect-error A window is by count or by time.
windowedMetrics(make, { count: 5, duration: 5 });
// @ts-expect-error A binary model has no macro average.
new PairedAccumulator(make).report().difference.macro;
// @ts-expect-error Kinds do not merge.
make().merge(new MulticlassAccumulator());
// @ts-expect-error The helper itself tells types apart.
emits<MulticlassReport>()(outcomes.pipe(runningMetrics(make)));
