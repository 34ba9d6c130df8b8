import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { jobOf } from "../../src/cli/eval-flags.js";
import { taperedPlan } from "../../src/evaluation/plan.js";
import { csv, scratch } from "../support/folder.js";
import { events } from "../support/simulate.js";

const { file } = scratch();

test("tapered shards hold each file's bytes once and in order, and the last ones are small", async () => {
  const files = [4000, 10, 6000].map((rows) => file(csv(events(rows))));
  const shards = await taperedPlan(jobOf({}, "binary"), files, 2, 20_000);
  const reached = new Map();
  for (const { source, range = { start: 0, end: statSync(source).size } } of shards.flatMap(({ pieces }) => pieces)) {
    expect(range.start).toBe(reached.get(source) ?? 0);
    reached.set(source, range.end);
  }
  expect([...reached]).toEqual(files.map((path) => [path, statSync(path).size]));
  const sizes = shards.map(({ bytes }) => Math.round(bytes / 5000));
  expect([sizes[0], Math.max(...sizes), Math.max(...sizes.slice(-3))]).toEqual([4, 4, 1]);
});
