import fc from "fast-check";
import { expect, test } from "vitest";
import { ExpiryQueue } from "../../../src/monitor/storage/expiry-queue.js";
import { LevelBackend } from "../../../src/monitor/storage/level-backend.js";
import { ROOT_KEY, Store } from "../../../src/monitor/storage/store.js";
import { throughJson } from "../../support/check.js";
import { scratch } from "../../support/folder.js";
import { seeded } from "../../support/simulate.js";

const { subfolder } = scratch();

test("exactly the keys that have had their time leave, in any order of arrival, and no blob is left behind", async () => {
  const rounds = fc.array(
    fc.record({ count: fc.constantFrom(0, 3, 5000), cutoff: fc.nat(1000), most: fc.constantFrom(250, 1e6) }),
    { maxLength: 5 },
  );
  await fc.assert(
    fc.asyncProperty(rounds, fc.nat(), async (all, seed) => {
      const [backend, random] = [await LevelBackend.create(subfolder()), seeded(seed)];
      const store = new Store(backend);
      let [queue, waiting, next] = [new ExpiryQueue(store), [], 0];
      for (const { count, cutoff, most } of [...all, { count: 0, cutoff: 1000, most: 1e6 }]) {
        const fresh = Array.from({ length: count }, () => [Math.floor(random() * 1000), `${next++}`]);
        for (const [since, key] of fresh) queue.add(key, since);
        waiting = waiting.concat(fresh);
        const [later, taken] = [[...queue.since(cutoff + 1)], []];
        while (queue.isDue(cutoff)) taken.push(...queue.take(cutoff, most));
        expect(taken.sort().join()).toBe(
          waiting
            .filter(([since]) => since <= cutoff)
            .sort()
            .join(),
        );
        waiting = waiting.filter(([since]) => since > cutoff);
        expect(later.sort().join()).toBe(waiting.toSorted().join());
        await store.commit({});
        queue = new ExpiryQueue(store, throughJson(queue.state));
      }
      const [view, keys] = [backend.view(), []];
      for await (const entries of view.batches()) keys.push(...entries.map(([key]) => key));
      await view.close();
      await backend.close();
      expect(keys).toEqual([ROOT_KEY]);
    }),
    { numRuns: 30 },
  );
});
