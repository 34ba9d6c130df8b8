import { expect, test } from "vitest";
import { SharedAnswers } from "../../src/monitor/dashboard/shared-answers.js";
import { Lock } from "../../src/monitor/lock.js";

/** Pages that poll every 1.5 seconds for five minutes, on a simulated clock. An answer is the time at which it was made. */
async function polled(keys, took, maxAge = 300_000) {
  const run = { now: 0, work: 0, oldest: 0, shared: 0 };
  const answers = new SharedAnswers(() => run.now);
  const make = (timed) =>
    timed(() => {
      const made = run.now;
      [run.now, run.work] = [run.now + took, run.work + took];
      return { made };
    });
  for (; run.now < 300_000; run.now += 1500)
    for (const key of keys) {
      const asked = run.now;
      const { json, age } = await answers.get(key, maxAge, make);
      expect(age ?? 0).toBe(asked - JSON.parse(json).made);
      [run.oldest, run.shared] = [Math.max(run.oldest, age ?? 0), run.shared + +(age !== undefined)];
      await new Promise(setImmediate);
    }
  return { ...run, share: run.work / run.now };
}

const twenty = (keyOf) => Array.from({ length: 20 }, (_, k) => keyOf(k));

test("pages that ask for little always get a fresh answer", async () => {
  expect(await polled(["a", "b", "c"], 50)).toMatchObject({ shared: 0 });
});

test("twenty pages of one view take a small share of the time, and are a few seconds behind", async () => {
  const { share, oldest } = await polled(
    twenty(() => "a"),
    400,
  );
  expect(share).toBeLessThan(0.15);
  expect(oldest).toBeLessThan(6000);
});

test("twenty views are renewed in turn, and none is left out", async () => {
  const { share, oldest } = await polled(twenty(String), 200);
  expect(share).toBeLessThan(0.15);
  expect(oldest).toBeLessThan(40_000);
});

test("no answer is older than its request allows, so a click is never answered from the past", async () => {
  expect((await polled(twenty(String), 200, 5000)).oldest).toBeLessThan(5000);
  expect(await polled(twenty(String), 200, 0)).toMatchObject({ shared: 0 });
});

test("clicks in one queue are answered one at a time, and share only an answer that began after they came", async () => {
  let [now, running, most] = [0, 0, 0];
  const [answers, queue, made] = [new SharedAnswers(() => now++), new Lock(), []];
  const click = (key) => {
    const make = (timed) =>
      timed(async () => {
        const number = made.push(key);
        most = Math.max(most, ++running);
        await new Promise(setImmediate);
        running--;
        return { number };
      });
    return answers.get(key, 0, make, queue).then(({ json }) => JSON.parse(json).number);
  };
  const first = click("a");
  while (made.length === 0) await Promise.resolve();
  expect(await Promise.all([first, ...["a", "b", "a", "b"].map(click)])).toEqual([1, 2, 3, 2, 3]);
  expect([made, most]).toEqual([["a", "a", "b"], 1]);
});
