import { expect, test } from "vitest";
import { MulticlassAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { T0 } from "../support/monitor.js";
import { seeded, shuffled } from "../support/simulate.js";

const { subfolder } = scratch();
const CLASSES = ["__proto__", "7", ...Array.from({ length: 78 }, (_, k) => `c${k}`)];

test.each([
  ["float32", Math.fround, (names) => names],
  ["doubles", Number, (names) => names],
  ["in any order", Number, shuffled],
])(
  "many scores keep every digit through a restart, a repeat, a late label and a correction: %s",
  async (_, narrow, order) => {
    const random = seeded(1);
    const all = Array.from({ length: 120 }, (_, id) => ({
      id: `e${id}`,
      time: T0,
      label: CLASSES[id % CLASSES.length],
      scores: Object.fromEntries(order(CLASSES, random).map((name) => [name, narrow(random() / 40)])),
    }));
    const predictions = all.map(({ label: _, ...prediction }) => prediction);
    const { post, get, restart } = await monitorWith({ task: "multiclass", ttl: "9999d" }, { state: subfolder() });
    await post("events", predictions);
    await restart();
    expect((await post("events", predictions)).body).toMatchObject({ accepted: 120, rejected: 0 });
    await post("labels", [{ id: "e0", label: "c5" }, ...all.slice(1).map(({ id, label }) => ({ id, label }))]);
    await post("labels?replace=true", [{ id: "e0", label: all[0].label }]);
    await restart();
    expectClose(await get("report"), throughJson(fill(new MulticlassAccumulator(), all).report()));
    const { events } = await get("events?id=e77");
    expect(events[0].scores).toEqual(all[77].scores);
  },
);
