// A service that watches its own classifier. The traffic is simulated.

import { BinaryAccumulator, type BinaryEvent, runningMetrics } from "metricfold";
import { exportToPrometheus } from "metricfold/prometheus";
import { renderText } from "metricfold/render";
import { Registry } from "prom-client";
import { last, Subject, share } from "rxjs";
import { simulate } from "./simulate.js";

const outcomes = new Subject<BinaryEvent>();
const reports = outcomes.pipe(
  runningMetrics(() => new BinaryAccumulator(), {
    every: 5000,
    // Without this, one bad event would end the stream.
    onInvalid: (_event, error) => console.log(`skipped: ${error.message}`),
  }),
  share(),
);

const registry = new Registry();
reports.subscribe(exportToPrometheus(registry, { model: "spam" }).total);
reports.subscribe(({ count, auc }) => console.log(`${count} events: AUC ${auc.value.toFixed(4)}`));
reports.pipe(last()).subscribe((report) => console.log(`\n${renderText(report)}`));

for (let i = 0; i < 20_000; i++) outcomes.next(simulate());
outcomes.next({ label: 1, score: NaN });
outcomes.complete();

// A real service serves this at /metrics.
console.log(await registry.getSingleMetricAsString("metricfold_confusion_total"));
