// A service that reports to the monitor in both ways: by posting events, and by sending snapshots from each replica.
// The traffic is simulated, and the monitor runs in this process only so that the example stands alone.

import assert from "node:assert/strict";
import { BinaryAccumulator, runningSnapshots } from "metricfold";
import { postToMonitor, sendToMonitor } from "metricfold/cluster";
import { startMonitor } from "metricfold/monitor";
import { from, lastValueFrom, map, range } from "rxjs";
import { simulate } from "./simulate.js";

const { url, close } = await startMonitor({ port: 0 });

const cases = Array.from({ length: 1000 }, (_, id) => ({ id, ...simulate() }));
const post = (kind: "events" | "labels", records: object[]) =>
  lastValueFrom(from(records).pipe(postToMonitor({ url, model: "spam", kind })));
console.log(
  await post(
    "events",
    cases.map(({ id, score }) => ({ id, score })),
  ),
);
console.log(
  await post(
    "labels",
    cases.map(({ id, label }) => ({ id, label })),
  ),
);

const replica = (shard: string) =>
  range(5000).pipe(
    map(() => simulate()),
    runningSnapshots(() => new BinaryAccumulator(), { shard, interval: 5000 }),
    sendToMonitor({ url, model: "spam" }),
  );
await Promise.all(["web-1", "web-2"].map((shard) => lastValueFrom(replica(shard))));

const { count, auc } = await (await fetch(`${url}/v1/models/spam/report`)).json();
console.log(`${count} events: AUC ${auc.value.toFixed(4)}`);
assert.equal(count, 11_000);
await close();
