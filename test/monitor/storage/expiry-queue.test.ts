import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryBackend } from "../../../src/monitor/storage/backend.js";
import { ExpiryQueue } from "../../../src/monitor/storage/expiry-queue.js";
import { Store } from "../../../src/monitor/storage/store.js";
import { throughJson } from "../../support/check.js";
import { seeded } from "../../support/simulate.js";

test("exactly the keys that have had their time leave, in any order of arrival, and no blob is left behind", async () => {
  const rounds = fc.array(
    fc.record({ count: fc.constantFrom(0, 3, 5000), cutoff: fc.nat(1000), most: fc.constantFrom(250, 1e6) }),
    { maxLength: 5 },
  );
  await fc.assert(
    fc.asyncProperty(rounds, fc.nat(), async (all, seed) => {
      const [backend, random] = [new MemoryBackend(), seeded(seed)];
      const store = new Store(backend);
      let [queue, waiting, next] = [new ExpiryQueue(store), [], 0];
      for (const { count, cutoff, most } of [...all, { count: 0, cutoff: 1000, most: 1e6 }]) {
        const fresh = Array.from({ length: count }, () => [Math.floor(random() * 1000), `${next++}`]);
        for (const [since, key] of fresh) queue.add(key, since);
        waiting = waiting.concat(fresh);
        const taken = [];
        while (queue.isDue(cutoff)) taken.push(...queue.take(cutoff, most));
        expect(taken.sort().join()).toBe(
          waiting
            .filter(([since]) => since <= cutoff)
            .sort()
            .join(),
        );
        waiting = waiting.filter(([since]) => since > cutoff);
        await store.commit({});
        queue = new ExpiryQueue(store, throughJson(queue.state));
      }
      expect(backend.size).toBeLessThan(100);
    }),
    { numRuns: 30 },
  );
});

test("past its limit, the oldest keys leave", () => {
  const queue = new ExpiryQueue(new Store(new MemoryBackend()), undefined, 3000);
  for (let i = 0; i < 3002; i++) queue.add(`${i}`, i);
  expect(queue.take(-1, 10)).toEqual([
    [0, "0"],
    [1, "1"],
  ]);
});
