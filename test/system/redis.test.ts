// The cluster against Redis as people run it: with users, TLS, a memory limit, and outages.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { csv, scratch } from "../support/folder.js";
import { certificateFor } from "../support/nginx.js";
import { cli, freePort, startCli, startFileWorker, startRedis } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file, subfolder } = scratch();
const input = file(csv(events(5000)));
const evaluating = (url) => ["eval", input, "--redis", url, "--shard-size", "10K", "--json"];

/** Runs a worker and a command under one URL, and expects the whole result with no error told. */
async function expectToWork(url, env) {
  const running = startCli(evaluating(url), { env });
  // Long enough for the command to ask whether any worker is listening.
  await sleep(2500);
  const worker = startCli(["worker", "--redis", url, "--jobs", "1"], { env });
  const { code, stdout, stderr } = await running.ended;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).count).toBe(5000);
  expect(
    worker.stderr.split("\n").filter((line) => !/^(Listening|Finished|Skipping the ready check|$)/.test(line)),
  ).toEqual([]);
}

test.each(["-client|list", "-@dangerous"])(
  "a user in the URL works with a password in the environment, and with %s",
  async (denied) => {
    const user = ["--user", "ml", "on", ">p@ss:%/word", "~bull:*", "+@all", denied];
    const { port } = await startRedis(subfolder(), { args: ["--requirepass", "other", ...user] });
    await expectToWork(`redis://ml@127.0.0.1:${port}`, { METRICFOLD_REDIS_PASSWORD: "p@ss:%/word" });
  },
);

test("rediss:// reaches a Redis behind a proxy that picks it by the server name", async () => {
  const redis = await startRedis(subfolder());
  const { key, certificate } = certificateFor("localhost", subfolder());
  const context = createSecureContext({ key: readFileSync(key), cert: readFileSync(certificate) });
  const proxy = createServer(
    { SNICallback: (name, done) => done(null, name === "localhost" ? context : undefined) },
    (socket) => {
      const onward = connect(redis.port, "127.0.0.1").on("error", () => {});
      socket
        .on("error", () => {})
        .pipe(onward)
        .pipe(socket);
    },
  ).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  await expectToWork(`rediss://localhost:${proxy.address().port}`, { NODE_EXTRA_CA_CERTS: certificate });
});

test.each(["1", "2500k"])("a Redis that is at its maxmemory of %s says so", async (limit) => {
  const redis = await startRedis(subfolder(), { args: ["--maxmemory", limit] });
  const { code, stderr } = await cli(["eval", input, "--redis", redis.url, "--shard-size", "20"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^.*Redis at \S+ refused a command: OOM.*maxmemory/m)]);
});

test("a node of a Redis Cluster is refused by the worker and the command alike", async () => {
  const { url } = await startRedis(subfolder(), {
    args: ["--cluster-enabled", "yes", "--cluster-port", `${await freePort()}`],
  });
  for (const args of [evaluating(url), ["worker", "--redis", url]]) {
    const { code, stderr } = await cli(args);
    expect([code, stderr]).toEqual([2, expect.stringContaining("is a node of a Redis Cluster")]);
    expect(stderr).not.toContain("Listening");
  }
});

test("a run stops after 30 seconds when Redis keeps the connection but does not answer, and can be resumed", async () => {
  const redis = await startRedis(subfolder());
  const running = startCli(evaluating(redis.url));
  await running.waitFor(/No worker/);
  redis.child.kill("SIGSTOP");
  expect(await running.ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is not answering.*away for 30 seconds/s),
  });
  redis.child.kill("SIGCONT");
  await startFileWorker(redis.url);
  expect(await cli(evaluating(redis.url))).toMatchObject({ code: 0, stderr: expect.stringContaining("Resuming") });
});

test.each([false, true])(
  "the same command three times at once gives each the result, and no shard is done twice (the first is killed: %s)",
  async (isKilled) => {
    const redis = await startRedis(subfolder());
    const first = startCli(evaluating(redis.url));
    await first.waitFor(/No worker/);
    const others = [startCli(evaluating(redis.url)), startCli(evaluating(redis.url))];
    for (const other of others) await other.waitFor(/Waiting for its result/);
    if (isKilled) await first.stop();
    const worker = await startFileWorker(redis.url, "--jobs", "1");
    const ended = await Promise.all([...others, ...(isKilled ? [] : [first])].map((each) => each.ended));
    expect(ended.map(({ code, stdout }) => [code, JSON.parse(stdout).count])).toEqual(ended.map(() => [0, 5000]));
    const done = worker.stderr.match(/Finished shard.*/g);
    expect(new Set(done).size).toBe(done.length);
  },
);
