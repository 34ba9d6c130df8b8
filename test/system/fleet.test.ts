import { once } from "node:events";
import { createServer } from "node:http";
import { inspect } from "node:util";
import { from, lastValueFrom, merge, Subject, toArray } from "rxjs";
import { expect, onTestFinished, test } from "vitest";
import { sendToMonitor } from "../../src/cluster/index.js";
import { BinaryAccumulator, runningSnapshots, windowedSnapshots } from "../../src/index.js";
import { startMonitor } from "../../src/monitor/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clock, monitorWith } from "../support/in-process.js";
import { call, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { startNginx } from "../support/nginx.js";
import { freePort, until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { subfolder } = scratch();
const make = () => new BinaryAccumulator();
const part = (some, start = T0) => ({ start, end: start + MINUTE, snapshot: fill(make(), some).toJSON() });

async function open(model, port = 0) {
  const monitor = await startMonitor({ port, config: { models: { m: model } } });
  onTestFinished(monitor.close);
  return { monitor, ...modelAt(monitor) };
}

test("three replicas give the offline totals and windows through dropped, repeated and reordered requests and a restart", async () => {
  const { monitor, get } = await open({ shards: { expect: ["a", "b", "c"] } });
  const random = seeded(9);
  const seen = [];
  const faults = new Set();
  const network = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const forward = () => call(monitor.url + request.url, "PUT", body);
    const fault = ["dropped", "answer lost", "an old one again", "none", "none"][Math.floor(random() * 5)];
    faults.add(fault);
    if (fault === "dropped") return response.destroy();
    seen.push(forward);
    const { status, body: answer } = await forward();
    if (fault === "an old one again") await seen[Math.floor(random() * seen.length)]();
    return fault === "answer lost" ? response.destroy() : response.writeHead(status).end(JSON.stringify(answer));
  }).listen(0, "127.0.0.1");
  await once(network, "listening");
  onTestFinished(() => network.close());

  const all = events(9000).map((event, i) => ({ ...event, time: T0 + i * 40 }));
  const url = `http://127.0.0.1:${network.address().port}`;
  const replica = (shard, mine) =>
    lastValueFrom(
      merge(
        from(mine).pipe(runningSnapshots(make, { shard, every: 500 })),
        from(mine).pipe(windowedSnapshots(make, { shard, duration: MINUTE })),
      ).pipe(sendToMonitor({ url, model: "m" })),
    );
  const [a, b, c] = [0, 1, 2].map((k) => all.filter((_, i) => i % 3 === k));
  await Promise.all([
    replica("a", a),
    replica("b", b),
    replica("c", c.slice(0, 1234)).then(() => replica("c", c.slice(1234))),
  ]);
  for (const again of seen.toReversed()) await again();

  expect(faults.size).toBe(4);
  expectClose(await get("report"), throughJson(fill(make(), all).report()));
  const windows = await get("windows");
  expect(windows).toHaveLength(6);
  for (const [i, window] of windows.entries()) {
    expectClose(window, {
      start: T0 + i * MINUTE,
      complete: true,
      shards: ["a", "b", "c"],
      report: throughJson(fill(make(), all.slice(i * 1500, (i + 1) * 1500)).report()),
    });
  }
});

test.each([[["a", "b"]], [undefined]])(
  "one replica's share raises no alert while the rest are due (expect: %j)",
  async (list) => {
    const { get, put } = await monitorWith({
      shards: { expect: list, timeout: "15m" },
      quietAfter: "20m",
      window: { duration: 100 },
      alerts: [{ metric: "recall", below: 0.8 }],
    });
    await put("a", part(positives(20, 0)));
    expect(await get("alerts")).toMatchObject([{ status: "insufficient-data" }]);
    expect(await get("windows")).toMatchObject([{ partial: true, shards: ["a"] }]);
    await put("b", part(positives(500, 500)));
    // With no list, a new fleet's first window waits out the timeout.
    if (!list) clock.pass(15 * MINUTE);
    expect(await get("alerts")).toMatchObject([{ status: "ok" }]);

    await put("b", part(positives(500, 500)));
    await put("a", part(positives(20, 0), T0 + MINUTE));
    expect([(await get("alerts"))[0].status, (await get("windows"))[1].missing]).toEqual(["ok", ["b"]]);
    clock.pass(15 * MINUTE);
    expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
    clock.pass(6 * MINUTE);
    expect((await get()).shards).toMatchObject([{ quiet: true }, { quiet: true }]);
  },
);

test("a shard's window is merged with the monitor's own events, and a misfit or a conflict is refused", async () => {
  const { get, post, put } = await open({ shards: { expect: ["a"] } });
  await post("events", [...positives(3, 3, T0), ...positives(1, 1, T0 + 5 * MINUTE)]);
  expect((await put("a", part(positives(4, 0)))).body).toEqual({ counted: true });
  expect((await put("a", part(positives(4, 0)))).body).toEqual({ counted: false });
  const bad = [
    part(positives(5, 0)),
    { snapshot: new BinaryAccumulator({ threshold: 0.1 }) },
    { snapshot: {} },
    { ...part([]), end: T0 },
    { sequence: -1, snapshot: make() },
    "null",
  ];
  expect(await Promise.all(bad.map(async (update) => (await put("a", update)).status))).toEqual([
    409, 409, 400, 400, 400, 400,
  ]);
  expect((await get("windows"))[0]).toMatchObject({ revision: 1, report: { count: 7 } });
});

test("while the monitor is down the client keeps the latest total, bounds its windows and says what it drops", async () => {
  const port = await freePort();
  const updates = new Subject();
  const dropped = [];
  let retries = 0;
  const options = {
    url: `http://127.0.0.1:${port}`,
    model: "m",
    maxBuffer: 3,
    onDrop: ({ start }) => dropped.push(start),
    onRetry: () => retries++,
  };
  const sent = lastValueFrom(updates.pipe(sendToMonitor(options), toArray()));
  for (let i = 0; i < 4; i++) {
    updates.next({ shard: "a", sequence: i, snapshot: fill(make(), positives(i, 0)).toJSON() });
    updates.next({ shard: "a", ...part([], i * MINUTE) });
  }
  updates.complete();
  await until(() => retries > 1);
  const { get } = await open({}, port);
  expect([(await sent).length, dropped, (await get("report")).count]).toEqual([3, [0, MINUTE], 3]);
});

test("the client errors on a refusal, and on a monitor that stays away after the source has ended", async () => {
  const { monitor } = await open({ threshold: 0.9 });
  const send = (url) =>
    lastValueFrom(
      from([{ shard: "a", snapshot: make().toJSON() }]).pipe(sendToMonitor({ url, model: "m", drainTimeout: 100 })),
    );
  await expect(send(monitor.url)).rejects.toThrow("answered 409");
  await monitor.close();
  await expect(send(monitor.url)).rejects.toThrow("cannot be reached");
});

test("behind a proxy only the monitor's own reply acknowledges, and a URL's password is sent but never shown", async () => {
  const monitor = await startMonitor({ port: 0, token: "p@ss hunter2" });
  onTestFinished(monitor.close);
  const port = await startNginx(
    subfolder(),
    `location /sso/ { return 302 /sign-in?session=hunter2; }
    location /sign-in { return 200 "<h1>Sign in</h1>"; }
    location /stub/ { default_type application/json; return 200 '{"ok":true}'; }
    location ~ ^/moved/(.*) { return 308 /monitor/$1; }
    location /monitor/ { proxy_pass ${monitor.url}/; }`,
  );
  const send = (path, password = "p%40ss%20hunter2", at = port) => {
    const url = `http://me:${password}@127.0.0.1:${at}/${path}`;
    const sent = from([{ shard: path, snapshot: make().toJSON() }]).pipe(
      sendToMonitor({ url, model: "m", drainTimeout: "0s" }),
    );
    return lastValueFrom(sent).then(
      () => "acknowledged",
      (error) => inspect(error),
    );
  };
  const outcomes = [
    await send("monitor"),
    await send("moved"),
    await send("sso"),
    await send("stub"),
    await send("monitor", "hunter2"),
    await send("away", "hunter2", await freePort()),
  ];
  expect(outcomes).toEqual(
    ["acknowledged", "acknowledged", "sign-in page", "not as a monitor does", "answered 401", "cannot be reached"].map(
      (text) => expect.stringContaining(text),
    ),
  );
  expect(outcomes.join()).not.toContain("hunter2");
});
