// Silences, markers, notices, and rules on counts and on the reference.

import { describe, expect, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator } from "../../../src/index.js";
import { fill } from "../../support/check.js";
import { scratch } from "../../support/folder.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { call, closing, DAY, HOUR, MINUTE, minute, positives, within } from "../../support/monitor.js";
import { until } from "../../support/processes.js";
import { events } from "../../support/simulate.js";
import { startSlack, startWebhook } from "../../support/webhook.js";

const { file, subfolder } = scratch();
const ANY = { name: "low", metric: "slices.*.recall", below: 0.7 };
const found = (k, recalls, of = 100) =>
  Object.entries(recalls).flatMap(([country, hits]) => within(country, positives(of, hits, minute(k))));

/** A monitor with a receiver, whose clock moves on with each window that it is sent. */
async function heard(model, receiver = { type: "webhook" }) {
  const clock = clockAt(minute(0));
  const { calls, webhook } = await startWebhook();
  const config = { receivers: [{ url: webhook, name: "pager", ...receiver }] };
  const monitor = await monitorWith({ by: "country", ...model }, { config, state: subfolder() });
  /** What has been sent since it was last asked. */
  const news = async () => {
    await monitor.get("alerts");
    await until(async () =>
      (await call(`${monitor.monitor.url}/metrics`)).body.includes('waiting{receiver="pager"} 0'),
    );
    return calls.splice(0);
  };
  const send = async (k, some) => {
    // The clock alone can close a window, so its events come first.
    for (const [at, batch] of [some, [closing(k + 1)]].entries()) {
      clock.pass(Math.max(0, minute(k + at) + 30_000 - clock.now()));
      await monitor.post("events", batch);
    }
    return news();
  };
  return { ...monitor, clock, news, send, window: (k, recalls) => send(k, found(k, recalls)) };
}
const keys = (calls) =>
  calls.map(({ fired, cleared }) => [fired, cleared].map((items) => items.map(({ key }) => key).join()).join("/"));

describe("a silence", () => {
  test("holds back its key through a crash, and what still fires at its end is sent then", async () => {
    const { post, get, window, news, clock, restart } = await heard({ alerts: [ANY] });
    const silence = { rule: "low", key: "BR", until: minute(30), reason: "known" };
    const { body } = await post("silences", silence);
    expect(keys(await window(0, { BR: 10, DE: 10 }))).toEqual(["DE/"]);
    await restart({ crash: true });
    expect([await get("silences"), await news()]).toEqual([[{ ...silence, id: body.id, since: body.since }], []]);
    expect((await get("alerts"))[0].failing).toHaveLength(2);
    clock.pass(30 * MINUTE);
    expect([keys(await news()), await get("silences")]).toEqual([["BR/"], []]);
  });

  test("of all says nothing of what came and went in it, and tells of the rest when it is deleted", async () => {
    const { post, get, window, news, url } = await heard({ alerts: [ANY] });
    expect(keys(await window(0, { BR: 10, DE: 10, US: 100 }))).toEqual(["BR,DE/"]);
    const { id } = (await post("silences", { until: new Date(minute(0) + DAY).toISOString() })).body;
    expect(await window(1, { BR: 100, DE: 10, US: 10 })).toEqual([]);
    expect(await window(2, { BR: 100, DE: 10, US: 100 })).toEqual([]);
    expect((await call(url(`silences/${id}`), "DELETE")).status).toBe(204);
    const sent = await news();
    expect([keys(sent), sent[0].cleared[0].value]).toEqual([["DE/BR"], 1]);
    expect([(await call(url(`silences/${id}`), "DELETE")).status, (await get("incidents")).length]).toEqual([404, 3]);
  });
});

test.each([
  ["silences", { until: minute(-1) }, "has passed"],
  ["silences", { until: minute(5) * 1000 }, "until"],
  ["silences", { rule: "lo", until: minute(5) }, 'no rule "lo". Its rules are "low"'],
  ["silences", { rule: "low" }, "body.until"],
  ["silences", { until: minute(5), slice: "BR" }, "body.slice: there is no such setting"],
  ["markers", { text: " " }, "body.text"],
  ["markers", { text: "v2", time: "soon" }, 'time "soon"'],
  ["markers", "deployed", "not a JSON object"],
  ["alerts/replay", { metric: "recal", below: 0.5 }, "is not a figure"],
  ["alerts/replay", { quiet: true }, "cannot be replayed"],
  ["alerts/replay", { name: "lo" }, 'no rule "lo"'],
])("POST /%s refuses %j", async (route, body, message) => {
  const { post } = await heard({ alerts: [ANY] });
  expect(await post(route, body)).toEqual({ status: 400, body: { error: expect.stringContaining(message) } });
});

test("markers are listed newest first, a repeat counts once, and only a change to the config adds one", async () => {
  const { post, get, window, restart, clock } = await heard({ alerts: [ANY] });
  await window(0, { BR: 100 });
  for (const _ of [1, 2]) await post("markers", { time: minute(0), text: "<b>v2</b>" });
  await restart({ crash: true });
  clock.pass(HOUR);
  await restart({ settings: { by: "country", alerts: [ANY], ttl: "2d", tags: ["shop"] } });
  expect(await get("markers")).toEqual([
    { time: expect.closeTo(clock.now(), -5), text: "The config has changed: tags; ttl.", relearn: false },
    { time: minute(0), text: "<b>v2</b>", relearn: false },
  ]);
});

test("incidents and markers go once they are older than keep, and those of a removed rule stay until then", async () => {
  const { post, get, window, restart } = await heard({ keep: "2d", alerts: [ANY] });
  await window(0, { BR: 10 });
  await post("markers", { text: "v2" });
  await restart({ settings: { by: "country", keep: "2d", alerts: [] } });
  expect(await get("incidents")).toMatchObject([{ rule: "low", key: "BR", end: minute(1) }]);
  await window(3 * 24 * 60, { BR: 100 });
  expect([await get("incidents"), await get("markers")]).toEqual([[], []]);
});

test("a quiet rule has incidents too", async () => {
  const { get, window, news, clock } = await heard({ alerts: [{ quiet: true }] });
  await window(0, { BR: 100 });
  clock.pass(10 * MINUTE);
  await news();
  expect(await get("incidents")).toMatchObject([{ rule: "quiet", end: null }]);
  await window(12, { BR: 100 });
  expect(await get("incidents")).toMatchObject([
    { start: expect.closeTo(minute(1), -6), end: expect.closeTo(minute(11), -6) },
  ]);
});

describe("a rule that has lost its figure", () => {
  const flagged = (k, isLabelled) =>
    Array.from({ length: 400 }, (_, i) => ({
      id: `${k} ${i}`,
      score: i % 2 ? 0.9 : 0.1,
      label: isLabelled && i % 2 ? +(i % 4 === 1) : undefined,
      time: minute(k),
    }));

  test.each([
    [100, "insufficient-data"],
    [10, "firing"],
  ])(
    "to a lack of labels says so once, through a restart, and with recall %d in 100 is then %s",
    async (hits, status) => {
      const { get, window, news, clock, restart } = await heard({
        alerts: [ANY, { metric: "predicted.positive", below: 0.05 }],
      });
      await window(0, { BR: hits });
      clock.pass(DAY + 10 * MINUTE);
      expect(await news()).toEqual([]);
      clock.pass(HOUR);
      expect(await news()).toMatchObject([
        { name: "low", notice: { code: "blind", summary: expect.stringContaining("No label has come since") } },
      ]);
      await restart();
      clock.pass(2 * DAY);
      expect([await news(), await get("alerts")]).toMatchObject([[], [{ status, blind: true }, { status: "ok" }]]);
      await window(4 * 24 * 60, { BR: 100 });
      expect((await get("alerts"))[0]).toEqual(expect.not.objectContaining({ blind: true }));
    },
  );

  test("since it is withheld says so once its labels have had their time, and goes on firing", async () => {
    const { get, window, send, news, clock } = await heard({
      ttl: "1h",
      allow: ["scores-backwards"],
      alerts: [{ metric: "recall", below: 0.7 }],
    });
    await window(0, { BR: 10 });
    for (const k of [1, 30, 59]) expect(await send(k, flagged(k, true))).toEqual([]);
    clock.pass(3 * MINUTE);
    expect(await news()).toMatchObject([
      { status: "firing", notice: { code: "blind", message: expect.stringContaining("no fair sample") } },
    ]);
    expect(await get("alerts")).toMatchObject([{ status: "firing", blind: true }]);
  });

  test("is not one that never had it", async () => {
    const { send, news, clock } = await heard({ alerts: [ANY] });
    await send(0, flagged(0, false));
    clock.pass(3 * DAY);
    expect(await news()).toEqual([]);
  });
});

describe("a finding that would stop eval", () => {
  const backwards = (k) =>
    events(2000, undefined, k).map(({ label, score }) => ({
      label,
      score: 1 - score,
      country: "<!channel>",
      time: minute(k),
    }));

  test("is sent once, and stops no rule", async () => {
    const { send, restart, clock, news } = await heard({ alerts: [ANY] });
    const sent = await send(0, backwards(0));
    expect(sent.map(({ notice, status }) => notice?.code ?? status).sort()).toEqual(["firing", "scores-backwards"]);
    await restart({ crash: true });
    expect(await send(1, backwards(1))).toEqual([]);
    clock.pass(HOUR);
    expect(await news()).toEqual([]);
  });

  test("is not sent if the model allows it, or if a backfill alone shows it", async () => {
    const allowed = await heard({ allow: ["scores-backwards"] });
    expect(await allowed.send(0, backwards(0))).toEqual([]);
    const { post, news } = await heard({});
    // A monitor has judged its empty model by the time that a backfill starts.
    await news();
    await post("events?backfill=true", backwards(0));
    expect(await news()).toEqual([]);
  });

  test("about labels with no prediction is sent once the feed has had its time to start", async () => {
    const { post, news, clock } = await heard({});
    await post("labels", [{ id: "a", label: 1 }]);
    expect(await news()).toEqual([]);
    clock.pass(HOUR);
    expect((await news()).map(({ notice }) => notice.code)).toEqual(["unpredicted-labels"]);
  });

  test("stays text in Slack", async () => {
    const { messages, url } = await startSlack();
    const { send } = await heard({}, { type: "slack", url });
    await send(0, found(0, { "<!channel>": 50, "<!CHANNEL>": 50 }));
    expect(messages).toMatchObject([
      { text: expect.stringMatching(/Notice.*\n`Check the input.*<!channel>/), mentions: [] },
    ]);
  });
});

describe("a limit on volume", () => {
  test("fires on a window with few predictions, and on those with none", async () => {
    const { send, news, clock } = await heard({ alerts: [{ metric: "volume", below: 100 }] });
    const statuses = async (calls) => (await calls).map(({ status, value }) => `${status} ${value}`);
    expect(await statuses(send(0, found(0, { BR: 0 }, 95)))).toEqual([]);
    expect(await statuses(send(1, found(1, { BR: 0 }, 9)))).toEqual(["firing 10"]);
    expect(await statuses(send(2, found(2, { BR: 0 }, 150)))).toEqual(["ok 151"]);
    await send(3, found(3, { BR: 0 }, 150)).then(() => send(4, found(4, { BR: 0 }, 150)));
    clock.pass(10 * MINUTE);
    expect((await news())[0]).toMatchObject({ status: "firing", value: 0 });
  });

  test("names a slice that has stopped, and may be an upper one", async () => {
    const { window, get } = await heard({
      alerts: [
        { metric: "slices.*.volume", below: 50 },
        { metric: "slices.US.volume", above: 50 },
      ],
    });
    await window(0, { BR: 0, US: 0 });
    await window(1, { US: 0 });
    const [low, high] = await get("alerts");
    expect([low.failing.find(({ key }) => key === "BR"), high]).toMatchObject([
      { value: 0 },
      { status: "firing", value: 100 },
    ]);
  });
});

test("coverage is the labelled share of the predictions, once none of them waits", async () => {
  const { send, post, get, news, clock } = await heard({ ttl: "6h", alerts: [{ metric: "coverage", below: 0.8 }] });
  const some = Array.from({ length: 200 }, (_, id) => ({ id, score: (id % 2) / 1.1, time: minute(0) }));
  await send(0, some);
  await post(
    "labels",
    some.slice(0, 100).map(({ id }) => ({ id, label: id % 2 })),
  );
  expect(await get("alerts")).toMatchObject([{ status: "insufficient-data" }]);
  clock.pass(7 * HOUR);
  expect(await news()).toMatchObject([{ status: "firing", value: 0.5 }]);
});

test.each(["span", "snapshot"])(
  "against a reference %s, each slice has its own limit, and a share may not rise",
  async (kind) => {
    const healthy = [
      ...found(0, { BR: 500, DE: 900, US: 200 }, 1000),
      { label: 0, score: 0.1, country: "BR", time: minute(0) },
    ];
    const sliced = fill(new SlicedAccumulator(() => new BinaryAccumulator(), { by: "country" }), healthy);
    const reference = kind === "span" ? { from: minute(0), to: minute(1) } : { snapshot: file(JSON.stringify(sliced)) };
    const alerts = ["recall", "predicted.positive"].map((figure) => ({
      metric: `slices.*.${figure}`,
      baseline: "reference",
      drop: 0.05,
    }));
    const { send, window, get } = await heard({ reference, alerts });
    await send(0, kind === "span" ? healthy : []);
    const [{ fired }] = await window(1, { BR: 50, DE: 60, US: 60, FR: 0 });
    expect(fired).toMatchObject([
      {
        key: "DE",
        usual: 0.9,
        summary: expect.stringContaining("is 0.600, below its limit of 0.85, and is usually 0.900"),
      },
    ]);
    expect((await get("alerts"))[1].failing.map(({ key }) => key)).toEqual(["US", "DE"]);
  },
);

test("a webhook gets the labels of its receiver and, over those, the rule's", async () => {
  const alerts = [{ ...ANY, labels: { severity: "critical" } }];
  const { window } = await heard({ alerts }, { type: "webhook", labels: { severity: "warning", team: "risk" } });
  expect((await window(0, { BR: 0 }))[0].labels).toEqual({ severity: "critical", team: "risk" });
});
