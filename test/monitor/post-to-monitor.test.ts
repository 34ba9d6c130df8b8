import { once } from "node:events";
import { createServer } from "node:http";
import { from, lastValueFrom, of, Subject } from "rxjs";
import { expect, onTestFinished, test, vi } from "vitest";
import { postToMonitor, sendToMonitor } from "../../src/cluster/index.js";
import { BinaryAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { monitorWith } from "../support/in-process.js";
import { call, positives } from "../support/monitor.js";
import { freePort, until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

/** A proxy before a monitor. `fault(n)` may give "lose", or a status with its headers, for the nth request. */
async function network({ url }, fault) {
  let requests = 0;
  const server = createServer(async (request, response) => {
    const [body, what] = [Buffer.concat(await request.toArray()).toString(), fault(++requests)];
    if (Array.isArray(what)) return response.writeHead(...what).end("<html>");
    const answer = await call(url + request.url, request.method, body, {
      "idempotency-key": request.headers["idempotency-key"] ?? "",
    });
    return what === "lose" ? response.destroy() : response.writeHead(answer.status).end(JSON.stringify(answer.body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const post = (records, options) =>
  lastValueFrom(from(records).pipe(postToMonitor({ model: "m", kind: "events", onProblem() {}, ...options })));

test("three replicas behind a load balancer give the offline figures, though requests are refused and answers lost", async () => {
  const { monitor, get } = await monitorWith({});
  const url = await network(monitor, (n) => [[429], "lose", [200], [503]][n % 7]);
  const random = seeded(1);
  const all = events(9000).map((event, id) => ({
    ...event,
    id,
    scoredBy: Math.floor(3 * random()),
    labelledBy: Math.floor(3 * random()),
  }));
  const replica = (k) => [
    // Half have their label with them, so that nothing but the batch's key keeps those from counting twice.
    post(
      all
        .filter(({ scoredBy }) => scoredBy === k)
        .map(({ id, score, label }) => ({ id, score, label: id % 2 ? label : undefined })),
      { url },
    ),
    post(
      all.filter(({ id, labelledBy }) => labelledBy === k && id % 2 === 0),
      { url, kind: "labels" },
    ),
  ];
  const totals = await Promise.all([0, 1, 2].flatMap(replica));
  expect(totals.reduce((sum, { accepted }) => sum + accepted, 0)).toBe(13_500);
  expectClose(await get("report"), throughJson(fill(new BinaryAccumulator(), all).report()), 1e-9);
});

test("what is dropped or rejected is counted and logged, and errors nothing", async () => {
  const { monitor, get } = await monitorWith(
    { task: "multiclass", classes: [0, 1] },
    { config: { limits: { bodyBytes: 1024 } } },
  );
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const good = { id: 2n ** 60n, label: 1, scores: Float32Array.of(0.25, 0.75) };
  const looped = { ...good };
  looped.self = looped;
  const records = [null, looped, { ...good, label: 7 }, { ...good, note: "x".repeat(2000) }, ...Array(100).fill(good)];
  expect(await post(records, { url: monitor.url, onProblem: undefined })).toEqual({
    accepted: 100,
    rejected: 1,
    dropped: 3,
    waiting: 0,
  });
  expect(warn.mock.calls.join()).toMatch(/1 record dropped so far.*1 record rejected so far. label "?7/s);
  expect((await get("report")).accuracy).toBe(1);
});

test("while the monitor is down records keep their times, a full buffer drops the rest, and the end gives up", async () => {
  const port = await freePort();
  const [url, records$, problems] = [`http://127.0.0.1:${port}`, new Subject(), []];
  const sent = post(records$, { url, maxBuffer: 3, onProblem: (problem) => problems.push(problem) });
  for (const event of positives(5, 5)) records$.next(event);
  const made = Date.now();
  expect(await post(positives(2, 2), { url, drainTimeout: 1100 })).toEqual({
    accepted: 0,
    rejected: 0,
    dropped: 2,
    waiting: 0,
  });
  await until(() => problems.includes("retry"));
  const { get } = await monitorWith({ window: { duration: "1s" } }, { port });
  records$.complete();
  expect(await sent).toEqual({ accepted: 3, rejected: 0, dropped: 2, waiting: 0 });
  expect((await get(`report?to=${made + 1}`)).count).toBe(3);
});

test.each([
  ["postToMonitor", (url) => post(positives(1, 1), { url })],
  [
    "sendToMonitor",
    (url) =>
      lastValueFrom(
        of({ shard: "a", snapshot: new BinaryAccumulator().toJSON() }).pipe(sendToMonitor({ url, model: "m" })),
      ),
  ],
])("%s heeds Retry-After", async (_, send) => {
  const times = [];
  await send(
    await network((await monitorWith({})).monitor, () =>
      times.push(performance.now()) === 1 ? [429, { "retry-after": "1" }] : undefined,
    ),
  );
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
});

test("a Retry-After that is longer than drainTimeout does not hold up the end", async () => {
  const url = await network((await monitorWith({})).monitor, () => [429, { "retry-after": "3600" }]);
  expect(await post(positives(1, 1), { url, drainTimeout: 300 })).toMatchObject({ dropped: 1 });
});
