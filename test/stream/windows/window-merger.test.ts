import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../../src/index.js";
import { WindowMerger } from "../../../src/stream/windows/window-merger.js";

test("a straggler is late even when its window is too old to be known as forgotten, and one absurd end makes no other late", () => {
  const windows = new WindowMerger(0);
  const snapshot = new BinaryAccumulator().toJSON();
  const put = (start) => windows.put({ shard: "a", start, end: start === 2 ? 1e15 : start + 1, snapshot }, 0);
  for (let start = 0; start < 20_005; start++) {
    put(start);
    Array.from(windows.release(0, () => true));
    windows.forget(1);
  }
  expect([0, 10_000, 20_005].map(put)).toEqual(["late", "late", "counted"]);
});
