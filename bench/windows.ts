import { BinaryAccumulator, windowedMetrics } from "metricfold";
import { from } from "rxjs";
import { events } from "../test/support/simulate.js";
import { compare, row, time } from "./measure.js";

const STEP = 1000;
const timed = events(3_000_000).map(({ label, score }, i) => ({ label, score, time: i }));
const make = () => new BinaryAccumulator();

for (const length of ["count", "duration"]) {
  const run = (panes) => () =>
    from(timed)
      .pipe(windowedMetrics(make, { [length]: panes * STEP, step: STEP }))
      .subscribe();
  const cost = compare({ 10: run(10), 100: run(100), 1000: run(1000) }, 3);
  for (const [panes, seconds] of Object.entries(cost)) {
    row(`by ${length}, ${panes} panes of ${STEP} events, an event`, time(seconds / timed.length), seconds / cost[10]);
  }
}
