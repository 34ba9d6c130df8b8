import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { evaluateShards, startWorker } from "metricfold/cluster";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { unpackAll } from "../../src/cluster/protocol.js";
import { BinaryAccumulator } from "../../src/index.js";
import { expectClose, fill } from "../support/check.js";
import { csv, scratch } from "../support/folder.js";
import { cli, freePort, ROOT, startCli, startFileWorker, startRedis, until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";
import { comparisonOf, twoModels } from "../support/two-models.js";

const { file, path, subfolder } = scratch();

function inspect(redis, name = "metricfold") {
  const client = new Redis(redis.url, { maxRetriesPerRequest: null }).on("error", () => {});
  const queue = new Queue(name, { connection: client }).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return {
    queue,
    runKeys: () => client.keys("*run-*"),
    finished: (count) => until(async () => (await queue.getCompletedCount()) >= count),
  };
}

describe("eval --redis", () => {
  const big = { path: "", expected: undefined };
  beforeAll(() => {
    const rows = events(1_000_000);
    big.path = file(csv(rows));
    big.expected = fill(new BinaryAccumulator(), rows);
  });
  const begin = (redis) => startCli(["eval", big.path, "--redis", redis.url, "--shard-size", "300K", "--save", "-"]);
  const expectExact = async (running) => {
    const { code, stdout, stderr } = await running.ended;
    expect(code, stderr).toBe(0);
    const [saved, expected] = [JSON.parse(stdout), big.expected.toJSON()];
    expect([saved.count, saved.cells, saved.scores.bins]).toEqual([
      expected.count,
      expected.cells,
      expected.scores.bins,
    ]);
  };
  const worker = (redis) => startFileWorker(redis.url, "--jobs", "1");

  test("says when no worker is listening, then gives the single process's counts and bins, and leaves no keys", async () => {
    const redis = await startRedis(subfolder());
    const running = begin(redis);
    await running.waitFor(/No worker is listening/);
    const workers = await Promise.all([worker(redis), worker(redis)]);
    await expectExact(running);
    expect(await inspect(redis).runKeys()).toEqual([]);
    expect((await workers[0].stop("SIGTERM")).code).toBe(0);
  });

  test("is exact when a worker is killed in the middle of a shard", async () => {
    const redis = await startRedis(subfolder());
    const doomed = await worker(redis);
    const { queue, finished } = inspect(redis);
    const running = begin(redis);
    await finished(3);
    await until(async () => {
      doomed.child.kill("SIGSTOP");
      await sleep(50);
      return (await queue.getActiveCount()) > 0 || !doomed.child.kill("SIGCONT");
    });
    await doomed.stop();
    await worker(redis);
    await expectExact(running);
  });

  test.each([
    ["keeps", ["--appendonly", "yes"]],
    ["loses", []],
  ])("is exact when Redis restarts and %s its data", async (_what, args) => {
    const folder = subfolder();
    const redis = await startRedis(folder, { args });
    await worker(redis);
    const running = begin(redis);
    await inspect(redis).finished(5);
    await redis.stop();
    await startRedis(folder, { port: redis.port, args });
    await expectExact(running);
    expect(running.stderr).toContain("Lost Redis");
  });

  test("resumes after the coordinator is killed, and does no shard twice", async () => {
    const redis = await startRedis(subfolder());
    const only = await worker(redis);
    const first = begin(redis);
    await inspect(redis).finished(10);
    await first.stop();
    const second = begin(redis);
    await expectExact(second);
    expect(second.stderr).toMatch(/Resuming an earlier run: [1-9]\d+ of/);
    const done = only.stderr.match(/Finished shard.*/g);
    expect(new Set(done).size).toBe(done.length);
  });

  test("compare gives the library's differences by cluster, and by row what it gives locally", async () => {
    const redis = await startRedis(subfolder());
    await worker(redis);
    const pairs = twoModels(1, { rows: 6000, perUser: 3 });
    const rows = pairs.map(({ label, user, ...said }) => ({
      label,
      user,
      a: said.baseline.score,
      b: said.candidate.score,
    }));
    const args = ["compare", file(csv(rows)), "--score", "a", "--candidate-score", "b", "--json"];
    const compared = async (...flags) => JSON.parse((await cli([...args, ...flags])).stdout);
    const remote = ["--redis", redis.url, "--shard-size", "20K"];
    expectClose(await compared(...remote, "--cluster", "user"), comparisonOf(pairs, { cluster: "user" }), 1e-9);
    const byRow = await compared(...remote);
    expectClose(byRow, await compared(), 1e-9);
    const { baseline, candidate } = comparisonOf(pairs, {});
    expectClose(byRow, { baseline, candidate }, 1e-9);
  });

  test("slices, windows, labels, --require and --html are as they are locally", async () => {
    const redis = await startRedis(subfolder());
    await worker(redis);
    const random = seeded(1);
    const rows = events(6000).map((event, id) => ({
      ...event,
      id,
      region: "ab"[id % 2],
      time: 1.7e12 + Math.floor(random() * 1e7),
    }));
    const input = file(csv(rows));
    for (const flags of [
      ["--by", "region", "--max-bins", "Infinity"],
      ["--window", "1h"],
      ["--window", "2500"],
      ["--labels", file(csv(rows.slice(50)))],
    ]) {
      const [local, remote] = await Promise.all(
        [[], ["--redis", redis.url]].map(async (where) => {
          const page = path();
          const { code, stdout } = await cli([
            "eval",
            input,
            ...flags,
            ...where,
            "--shard-size",
            "20K",
            "--json",
            "--require",
            "auc>0.99",
            "--html",
            page,
          ]);
          return {
            code,
            reports: stdout
              .trim()
              .split("\n")
              .map((line) => JSON.parse(line)),
            page: readFileSync(page, "utf8"),
          };
        }),
      );
      expect(remote.code).toBe(1);
      expectClose(remote, local);
    }
  });

  test("a bad row fails the run by its shard and true line, and leaves no keys", async () => {
    const redis = await startRedis(subfolder());
    await worker(redis);
    const { code, stdout, stderr } = await cli([
      "eval",
      file(`${csv(events(5000))}1,oops\n${csv(events(5000))}`),
      "--redis",
      redis.url,
      "--shard-size",
      "10K",
    ]);
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/failed at shard .*\(part \d+ of \d+\).*line 5002: score "oops"/);
    expect(await inspect(redis).runKeys()).toEqual([]);
  });

  test("a file that changes is noticed by a worker, and by the next try of an interrupted run", async () => {
    const redis = await startRedis(subfolder());
    const input = file(csv(events(5000)));
    const args = ["eval", input, "--redis", redis.url, "--shard-size", "10K", "--json"];
    const interrupted = startCli(args);
    await interrupted.waitFor(/No worker/);
    await interrupted.stop();
    appendFileSync(input, "1,1\n".repeat(9000));
    const running = startCli(args);
    await running.waitFor(/starts afresh.*No worker/s);
    appendFileSync(input, "1,1\n");
    await worker(redis);
    expect(await running.ended).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("has changed, or a different file is there"),
    });
    expect(await inspect(redis).runKeys()).toEqual([]);
  });

  test("a worker of another version refuses the job", async () => {
    const redis = await startRedis(subfolder());
    const running = startCli(["eval", file(csv(events(5))), "--redis", redis.url]);
    await running.waitFor(/No worker/);
    const [job] = await inspect(redis).queue.getWaiting();
    await job.updateData({ ...job.data, version: "snapshot version 9" });
    await worker(redis);
    expect(await running.ended).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/a worker has snapshot version 2.*version 9/),
    });
  });

  test("a worker exits on SIGTERM though its Redis hangs", async () => {
    const redis = await startRedis(subfolder());
    const running = await startFileWorker(redis.url);
    redis.child.kill("SIGSTOP");
    expect((await running.stop("SIGTERM")).code).toBe(0);
  });

  test("an unreachable Redis or a wrong password is a clear error that does not show the password", async () => {
    const redis = await startRedis(subfolder(), { args: ["--requirepass", "right"] });
    const input = file(csv(events(5)));
    for (const port of [redis.port, await freePort()]) {
      for (const command of [["eval", input], ["worker"]]) {
        const { code, stdout, stderr } = await cli([...command, "--redis", `redis://:hunter2@127.0.0.1:${port}`]);
        expect([code, stdout]).toEqual([2, ""]);
        expect(stderr).toContain(`Cannot reach Redis at redis://127.0.0.1:${port}`);
        expect(stderr).not.toContain("hunter2");
      }
    }
    await startFileWorker(`redis://:right@127.0.0.1:${redis.port}`);
    expect(
      (await cli(["eval", input, "--redis", redis.url], { env: { METRICFOLD_REDIS_PASSWORD: "right" } })).code,
    ).toBe(0);
  });
});

describe("metricfold/cluster", () => {
  const shards = Array.from({ length: 20 }, (_, seed) => ({ seed }));
  const expected = () =>
    fill(
      new BinaryAccumulator(),
      shards.flatMap(({ seed }) => events(100, undefined, seed)),
    ).scoreBins();

  test("retries a failing shard, names one that keeps failing, and later resumes with that one alone", async () => {
    const redis = await startRedis(subfolder());
    const calls = [];
    let broken = true;
    const worker = await startWorker({
      redis: redis.url,
      name: "own",
      concurrency: 2,
      make: () => new BinaryAccumulator(),
      async *events({ seed }) {
        calls.push(seed);
        if (seed === 3 && calls.indexOf(3) === calls.length - 1) throw new Error("a hiccup");
        if (seed === 11 && broken) throw new Error("the model is away");
        yield* events(100, undefined, seed);
      },
    });
    const options = { redis: redis.url, name: "own", shards, run: "v1" };
    await expect(evaluateShards(options)).rejects.toThrow('shard 12, {"seed":11}: the model is away');
    await until(async () => (await inspect(redis, "metricfold-own").queue.getFailedCount()) === 3);
    [broken, calls.length] = [false, 0];
    expect((await evaluateShards(options)).scoreBins()).toEqual(expected());
    expect([calls, await inspect(redis).runKeys()]).toEqual([[11], []]);
    await worker.close();
  });

  test("runs a module on threads", async () => {
    const redis = await startRedis(subfolder());
    const module = file(
      `import { BinaryAccumulator } from "${ROOT}dist/index.js";
      export const make = () => new BinaryAccumulator();
      export const events = ({ seed }) => [{ label: seed % 2, score: seed }];`,
      "program.mjs",
    );
    const worker = await startWorker({ redis: redis.url, name: "own", module });
    const progress = [];
    const result = await evaluateShards({
      redis: redis.url,
      name: "own",
      shards,
      onProgress: (done) => progress.push(done),
    });
    expect([result.report().auc.value, progress.at(-1)]).toEqual([0.55, 20]);
    await worker.close();
    await expect(
      evaluateShards({ redis: redis.url, name: "own", shards, signal: AbortSignal.timeout(300) }),
    ).rejects.toThrow("timeout");
  });

  test("a merge refuses results with a gap or an overlap", () => {
    for (const ranges of [
      [
        [0, 1],
        [2, 3],
      ],
      [
        [0, 2],
        [1, 3],
      ],
      [[0, 2]],
      [],
    ]) {
      expect(() =>
        unpackAll(
          ranges.map(([from, to]) => ({ from, to })),
          0,
          3,
        ),
      ).toThrow("and not exactly 1-3");
    }
  });
});
