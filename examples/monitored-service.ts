// A service that reports to the monitor in both ways: by posting events, and by sending snapshots from each replica.
// The traffic is simulated, and the monitor runs in this process only so that the example stands alone.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { BinaryAccumulator, runningSnapshots } from "metricfold";
import { sendToMonitor } from "metricfold/cluster";
import { startMonitor } from "metricfold/monitor";
import { lastValueFrom, map, range } from "rxjs";
import { simulate } from "./simulate.js";

const { url, close } = await startMonitor({ port: 0 });

async function post(route: string, records: object[]): Promise<void> {
  // A retry with the same key counts once.
  const headers = { "idempotency-key": randomUUID() };
  const response = await fetch(`${url}/v1/models/spam/${route}`, {
    method: "POST",
    headers,
    body: JSON.stringify(records),
  });
  console.log(route, await response.json());
}

const cases = Array.from({ length: 1000 }, (_, id) => ({ id, ...simulate() }));
await post(
  "events",
  cases.map(({ id, score }) => ({ id, score })),
);
await post(
  "labels",
  cases.map(({ id, label }) => ({ id, label })),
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
