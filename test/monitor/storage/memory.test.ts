import { expect, test } from "vitest";
import { settingsOf } from "../../../src/monitor/config/config.js";
import { Query } from "../../../src/monitor/query/query.js";
import { allTime, during } from "../../../src/monitor/query/scope.js";
import { Keeper } from "../../../src/monitor/service/keeper.js";
import { newState } from "../../../src/monitor/service/shelf.js";
import { MemoryHome } from "../../../src/monitor/storage/home.js";
import { DAY, T0 } from "../../support/monitor.js";
import { events } from "../../support/simulate.js";

async function fillWith(limit, days) {
  const settings = settingsOf({ models: { m: { window: { history: 2, retain: 0 } } } }).models.get("m");
  const keeper = new Keeper("m", new MemoryHome(limit), newState(settings), () => {});
  for (let day = 0; day < days; day++) {
    await keeper.submit(
      { type: "events" },
      events(500).map((event) => ({ ...event, time: T0 + day * DAY })),
    );
    await keeper.checkpoint();
  }
  return keeper.model;
}

test("with no state folder, old history gives way to new events, and a range that needs it is partial", async () => {
  const model = await fillWith(1e6, 100);
  const answer = async (scope) => [(await new Query(model, scope).overall()).count, scope.doubts];
  expect(await answer(allTime(model))).toEqual([50_000, []]);
  expect(await answer(during(model, { from: T0 + 95 * DAY, to: Infinity }))).toEqual([2500, []]);
  expect(await answer(during(model, { from: T0, to: T0 + DAY }))).toEqual([0, ["not-kept"]]);
});

test("when even the listed windows do not fit, a request is refused", async () => {
  await expect(fillWith(1000, 3)).rejects.toMatchObject({
    code: "no-room",
    message: expect.stringContaining("without --state"),
  });
});
