import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator } from "../../src/index.js";
import { settingsOf } from "../../src/monitor/config/config.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { startKafka } from "../support/kafka.js";
import { call, MINUTE, modelAt, positives, statusWhen, T0 } from "../support/monitor.js";
import { cli, ROOT, serve, until } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file, path, folder, subfolder } = scratch();
let kafka;
let producer;

beforeAll(async () => {
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", path("key.pem"), "-out", path("ca.pem")];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { stdio: "pipe" });
  const login = (kind) => `org.apache.kafka.common.security.${kind}LoginModule required`;
  kafka = await startKafka(subfolder(), {
    listeners: { SECURE: "SASL_SSL", MUTUAL: "SSL" },
    users: ["SCRAM-SHA-512=[name=ann,password=s3cret]"],
    settings: {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": file(["key.pem", "ca.pem"].map((name) => readFileSync(path(name))).join("")),
      "ssl.truststore.type": "PEM",
      "ssl.truststore.location": path("ca.pem"),
      "listener.name.mutual.ssl.client.auth": "required",
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
      "listener.name.secure.plain.sasl.jaas.config": `${login("plain.Plain")} user_ann="s3cret";`,
      "listener.name.secure.scram-sha-512.sasl.jaas.config": `${login("scram.Scram")};`,
    },
  });
  producer = kafka.producer({ serializers: undefined });
});
afterAll(() => kafka?.stop());

const makeTopic = (topic, partitions = 1, configs = {}) =>
  kafka.admin.createTopics({
    topics: [topic],
    partitions,
    replicas: 1,
    configs: Object.entries(configs).map(([name, value]) => ({ name, value })),
  });
const messagesOf = (topic, records, more) =>
  records.map((record) => ({
    topic,
    value: Buffer.isBuffer(record) ? record : Buffer.from(JSON.stringify(record)),
    partition: 0,
    ...more,
  }));
const add = (topic, records, more) => producer.send({ messages: messagesOf(topic, records, more) });
const source = (topic, more) => ({
  kafka: { brokers: [kafka.addresses.PLAIN] },
  topic,
  model: "m",
  kind: "events",
  ...more,
});
const flagsFor = (sources, model = {}) => [
  "--state",
  subfolder(),
  "--config",
  file(JSON.stringify({ models: { m: model }, sources })),
];

const caughtUp = (monitor, ...cursors) =>
  statusWhen(monitor, ({ streams }) =>
    streams.every(({ cursor, lag, error }, k) => lag === 0 && !error && cursor === cursors[k]),
  );

test("a topic that comes late is read, with its new partitions, and a record's timestamp is its default time", async () => {
  const monitor = await serve(flagsFor([source("late")]));
  await monitor.waitFor(/Kafka has no topic "late"/);
  await makeTopic("late", 2);
  await add("late", positives(3, 3), { partition: 1, timestamp: BigInt(T0) });
  await add("late", [positives(2, 0, T0 + MINUTE)]);
  await caughtUp(monitor, "1,3");
  await kafka.admin.createPartitions({ topics: [{ name: "late", count: 3, assignments: null }] });
  await until(() => producer.clearMetadata() ?? add("late", positives(1, 1), { partition: 2 }).catch(() => {}));
  expect(await caughtUp(monitor, "1,3,1")).toMatchObject({ count: 6, rejected: 0 });
  expect((await modelAt(monitor).get("windows")).slice(0, 2)).toMatchObject([
    { start: T0, report: { count: 3 } },
    { start: T0 + MINUTE, report: { count: 2 } },
  ]);
  expect((await kafka.admin.listGroups()).size).toBe(0);
});

test("batches that the broker has compressed are read, and so are its own timestamps", async () => {
  const codecs = ["gzip", "snappy", "lz4", "zstd"];
  const all = events(5000).map((event) => ({ ...event, pad: "x".repeat(120) }));
  for (const codec of codecs) {
    await makeTopic(codec, 1, { "compression.type": codec, "message.timestamp.type": "LogAppendTime" });
    await add(codec, all, { timestamp: BigInt(T0) });
  }
  const monitor = await serve(flagsFor(codecs.map((codec) => source(codec))));
  await caughtUp(monitor, ...codecs.map(() => "5000"));
  const expected = fill(
    new BinaryAccumulator(),
    codecs.flatMap(() => all),
  ).report();
  expectClose(await modelAt(monitor).get(`report?from=${Date.now() - 10 * MINUTE}`), throughJson(expected), 1e-9);
});

test("only committed transactions count, however long an aborted one is, and an open one shows as lag", async () => {
  await makeTopic("once");
  const writer = kafka.producer({ serializers: undefined, idempotent: true, transactionalId: "scorer" });
  const padded = positives(500, 0).map((event) => ({ ...event, pad: "x".repeat(1000) }));
  const write = async (...batches) => {
    const transaction = await writer.beginTransaction();
    for (const records of batches) await transaction.send({ messages: messagesOf("once", records) });
    return transaction;
  };
  await (await write(positives(7, 0))).abort();
  await (await write(positives(2, 2))).commit();
  await (await write(positives(7, 0))).abort();
  await (await write(positives(3, 3))).commit();
  await (await write(...Array(10).fill(padded))).abort();
  const open = await write(positives(4, 4));
  const monitor = await serve(flagsFor([source("once")]));
  expect(await statusWhen(monitor, ({ streams }) => streams[0].lag === 4)).toMatchObject({ count: 5 });
  await open.commit();
  await caughtUp(monitor, "5029");
  expect((await modelAt(monitor).get("report")).confusion).toMatchObject({ tp: 9, fn: 0 });
});

test("what retention has removed is counted, and a topic that was made anew is told of and not passed over", async () => {
  await makeTopic("short");
  await add("short", positives(3, 3));
  const flags = flagsFor([source("short")]);
  let monitor = await serve(flags);
  await caughtUp(monitor, "3");
  await monitor.stop();
  await add("short", positives(10, 10));
  await kafka.admin.deleteRecords({ topics: [{ name: "short", partitions: [{ partition: 0, offset: 8n }] }] });
  monitor = await serve(flags);
  expect(await caughtUp(monitor, "13")).toMatchObject({ count: 8, streams: [{ trimmed: 5 }] });
  expect((await call(`${monitor.url}/metrics`)).body).toContain('source_trimmed_total{model="m",source="short"} 5');

  await kafka.admin.deleteTopics({ topics: ["short"] });
  await until(() => makeTopic("short").catch(() => {}));
  await until(() => producer.clearMetadata() ?? add("short", positives(20, 0)).catch(() => {}));
  expect(
    await statusWhen(monitor, ({ streams }) => /not the one that has been read/.test(streams[0].error)),
  ).toMatchObject({ count: 8 });
});

test("Avro and Protobuf are rejected by name, with their place, and JSON from a schema registry is read", async () => {
  await makeTopic("mixed");
  const registered = (bytes) => Buffer.concat([Buffer.from([0, 0, 0, 0, 7]), Buffer.from(bytes)]);
  const monitor = await serve(flagsFor([source("mixed")]));
  // {label: 1, score: 0.5} as Avro from a registry, and as plain Protobuf.
  for (const [k, value] of [
    registered([2, 0, 0, 0, 0, 0, 0, 0xe0, 0x3f]),
    Buffer.from([8, 1, 21, 0, 0, 0, 0x3f]),
  ].entries()) {
    await add("mixed", [value]);
    const [{ message }] = (await caughtUp(monitor, `${k + 1}`)).rejections;
    expect(message).toMatch(new RegExp(`partition 0, offset ${k}\\) of "mixed".*Avro and Protobuf`, "s"));
  }
  await add("mixed", [registered('{"label":1,"score":1}')]);
  expect(await caughtUp(monitor, "3")).toMatchObject({ count: 1, rejected: 2 });
});

test("TLS, SASL and client certificates work, and a failure names its cause and no password", async () => {
  await makeTopic("secure");
  await add("secure", positives(1, 1));
  const ssl = { ca: "ca.pem" };
  const sasl = { mechanism: "scram-sha-512", username: "ann", passwordEnv: "KAFKA_PASSWORD" };
  const [secure, mutual] = [[kafka.addresses.SECURE], [kafka.addresses.MUTUAL]];
  const ways = [
    { brokers: secure, ssl, sasl },
    { brokers: secure, ssl, sasl: { mechanism: "plain", username: "ann", password: "s3cret" } },
    { brokers: mutual, ssl: { ...ssl, cert: "ca.pem", key: "key.pem" } },
    { brokers: secure, ssl, sasl: { ...sasl, passwordEnv: undefined, password: "s3cret2" } },
    { brokers: secure, ssl: true, sasl },
    { brokers: secure, sasl },
    { brokers: secure, ssl },
  ];
  const flags = flagsFor(ways.map((way, k) => source("secure", { kafka: way, name: `${k}` })));
  const env = { KAFKA_PASSWORD: "s3cret" };
  const monitor = await serve(flags, { env });
  const { streams, count } = await statusWhen(monitor, (status) =>
    status.streams.every(({ cursor, error }) => cursor === "1" || error),
  );
  expect([count, ...streams.map(({ error }) => error)]).toEqual([
    3,
    null,
    null,
    null,
    expect.stringMatching(/authentication failed/i),
    expect.stringMatching(/self.signed certificate/),
    expect.stringContaining("ssl and sasl"),
    expect.stringContaining("ssl and sasl"),
  ]);
  const listed = await cli(["serve", "--check", ...flags], { env, cwd: folder });
  expect(listed.stdout).toContain(`events from secure at ${secure}`);
  expect(JSON.stringify([streams, listed.stdout, monitor.stderr])).not.toContain("s3cret");
});

test.each([
  [{ brokers: "ann:s3cret@host" }, "brokers: expected a list"],
  [{ brokers: ["host:9092"], sasl: "ann:s3cret" }, 'sasl: expected an object with "mechanism"'],
  [
    { brokers: ["host:9092"], sasl: { mechanism: "gssapi", username: "ann", password: "s3cret" } },
    "expected one of PLAIN",
  ],
  [
    { brokers: ["host:9092"], sasl: { mechanism: "plain", username: "ann", passwordEnv: "NO_SUCH" } },
    "NO_SUCH is not set",
  ],
])("the settings %j are refused without their secret", (settings, message) => {
  const sources = [{ kafka: settings, topic: "t", model: "m", kind: "events" }];
  expect(() => settingsOf({ sources })).toThrow(new RegExp(`^sources\\.0\\.kafka(?!.*s3cret).*${message}`));
});

test("the guide's config reads predictions and labels", async () => {
  const [, config] = /```json\n(.*?)```/s.exec(
    readFileSync(`${ROOT}docs/guides/brokers.md`, "utf8").split("## Kafka")[1],
  );
  for (const topic of ["predictions", "chargebacks"]) await makeTopic(topic);
  await add("predictions", [{ id: "a", score: 0.93 }]);
  await add("chargebacks", [{ id: "a", label: 1 }]);
  const monitor = await serve(["--config", file(config.replaceAll("127.0.0.1:9092", kafka.addresses.PLAIN))]);
  await until(async () => (await modelAt(monitor, "fraud").get("report")).recall === 1);
});

test("a broker that hangs does not keep the monitor from stopping", async () => {
  await makeTopic("hung");
  const monitor = await serve(flagsFor([source("hung")]));
  await caughtUp(monitor, "0");
  kafka.signal("SIGSTOP");
  try {
    await sleep(500);
    expect((await monitor.stop("SIGTERM")).code).toBe(0);
  } finally {
    kafka.signal("SIGCONT");
  }
});

test("with the monitor killed four times and the broker twice under load, the totals equal the offline ones", async () => {
  for (const topic of ["events", "labels"]) await makeTopic(topic, 4);
  const flags = flagsFor([source("events"), source("labels", { kind: "labels" })], { by: "country" });
  let monitor = await serve(flags);
  const all = [];
  const ends = { events: [0, 0, 0, 0], labels: [0, 0, 0, 0] };
  // A send that the kill cut off may be in the log. The test looks before it sends again.
  const writer = kafka.producer({ serializers: undefined, retries: 0 });
  const addOnce = async (topic, partition, records) => {
    const send = () => writer.send({ messages: messagesOf(topic, records, { partition }) });
    const isIn = async () => {
      const [{ partitions }] = await kafka.admin.listOffsets({
        topics: [{ name: topic, partitions: [{ partitionIndex: partition, timestamp: -1n }] }],
      });
      return partitions[0].offset > ends[topic][partition];
    };
    await send().catch(() =>
      until(() =>
        isIn()
          .then((yes) => yes || send())
          .catch(() => writer.clearMetadata()),
      ),
    );
    ends[topic][partition] += records.length;
  };
  let isRunning = true;
  const writing = (async () => {
    for (let k = 0; isRunning; k++) {
      const some = events(200, undefined, k).map((event, i) => ({
        ...event,
        id: 200 * k + i,
        country: "abc"[i % 3],
        time: T0 + k * 2000,
      }));
      all.push(...some);
      // Half have their label with them, so that nothing but the offsets keeps those from counting twice.
      await addOnce(
        "events",
        k % 4,
        some.map((each) => (each.id % 2 ? each : { ...each, label: undefined })),
      );
      await addOnce(
        "labels",
        (k + 1) % 4,
        some.filter(({ id }) => id % 2 === 0).map(({ id, label }) => ({ id, label })),
      );
      await sleep(10);
    }
  })();
  let counted = 0;
  for (const victim of ["monitor", "broker", "monitor", "monitor", "broker", "monitor"]) {
    const goal = Math.max(counted, all.length) + 2000;
    counted = (await statusWhen(monitor, ({ count }) => count > goal)).count;
    if (victim === "monitor") monitor = await monitor.stop().then(() => serve(flags));
    else await kafka.restart();
  }
  isRunning = false;
  await writing;
  const status = await caughtUp(monitor, ends.events.join(), ends.labels.join());
  expect(status).toMatchObject({ rejected: 0, coverage: { duplicates: 0 }, streams: [{ trimmed: 0 }, { trimmed: 0 }] });
  const offline = fill(new SlicedAccumulator(() => new BinaryAccumulator(), { by: "country" }), all);
  expectClose(await modelAt(monitor).get("report"), throughJson(offline.report()), 1e-9);
}, 240_000);
