import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectClose } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, MINUTE, modelAt, T0 } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { subfolder, path } = scratch();
const MODEL = { by: "country", ttl: "99w", alerts: [{ metric: "recall", below: 0.99 }] };
const batch = (k) =>
  events(300, undefined, k).map((event, i) => ({
    ...event,
    id: `${k}-${i}`,
    country: `c${i % 3}`,
    time: T0 + k * DAY + (i % 3) * MINUTE,
  }));
const waiting = (k) => batch(k).map((event, i) => (i % 2 ? event : { ...event, label: undefined }));
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());

/** A state with some events in LevelDB's tables, some in its log and, after a crash, some in the journal. */
async function populated(crash) {
  const [state, copy] = [subfolder(), subfolder()];
  const { monitor, post, restart } = await monitorWith(MODEL, { state });
  for (let k = 0; k < 3; k++) {
    await post("events", waiting(k), `key${k}`);
    // This leaves cells that have yet to be rebuilt.
    for (const label of [0, 1, null]) await post("labels?replace=true", [{ id: `${k}-0`, label }]);
    await restart({ crash: crash && k === 2, between: () => k === 2 && cpSync(state, copy, { recursive: true }) });
  }
  await monitor.close();
  return copy;
}

/** What a monitor on a folder says, once it has been sent everything again, and every label. */
async function everything(state) {
  const { monitor, post, get } = await monitorWith(MODEL, { state });
  for (let k = 0; k < 3; k++) {
    await post("events", waiting(k), `key${k}`);
    await post(
      "labels",
      batch(k).filter((_, i) => i % 2 === 0),
    );
  }
  await post(
    "labels?replace=true",
    batch(1).map(({ id }) => ({ id, label: 1 })),
  );
  const { events: listed } = await get("events?limit=1000");
  const routes = ["report", `report?from=${T0 + DAY + 1}&slice.country=c1`, "windows"];
  const answers = [...(await Promise.all(routes.map(get))), listed.map(({ id, label, score }) => [id, label, score])];
  await monitor.close();
  return answers;
}

test.each([
  ["a stop", false],
  ["a crash", true],
])(
  "after %s, damage to any file is reported or changes nothing",
  async (_, crash) => {
    const good = await populated(crash);
    const copyOf = () => {
      const state = path();
      cpSync(good, state, { recursive: true });
      return state;
    };
    const expected = await everything(copyOf());
    expect(expected[0].overall.count).toBe(900);
    const random = seeded(Number(process.env.SEED ?? 1));
    const reported = new Set();
    for (const name of filesIn(good)) {
      const bytes = readFileSync(join(good, name));
      const flipped = (at) => Buffer.from(bytes).fill(bytes[at] ^ (1 << Math.floor(random() * 8)), at, at + 1);
      const places =
        bytes.length === 0
          ? []
          : [0, bytes.length - 1, ...Array.from({ length: 12 }, () => Math.floor(random() * bytes.length))];
      for (const content of [
        undefined,
        "",
        bytes.subarray(0, -1),
        bytes.subarray(0, bytes.length >> 1),
        ...places.map(flipped),
      ]) {
        const state = copyOf();
        if (content === undefined) rmSync(join(state, name));
        else writeFileSync(join(state, name), content);
        const outcome = await everything(state).catch((error) => error);
        if (outcome instanceof Error) expect(outcome.message, name).toMatch(/is damaged|cannot be opened/);
        // Cells that have been rebuilt by then are summed in another order than their events, which moves the last digit.
        else expectClose(outcome, expected);
        if (outcome instanceof Error) reported.add(name.replace(/.*\/|\d+/g, ""));
      }
    }
    expect([...reported]).toEqual(
      expect.arrayContaining(["state.log", "catalog", "journal", "CURRENT", "MANIFEST-", ".ldb"]),
    );
  },
  600_000,
);

test("a table that LevelDB had not finished is no damage", async () => {
  const state = await populated(true);
  const table = filesIn(state).find((name) => name.endsWith(".ldb"));
  const unused = join(state, table.replace(/\d+\.ldb$/, "009999.ldb"));
  writeFileSync(unused, readFileSync(join(state, table)).fill(0, 100, 200));
  expect((await everything(state))[0].overall.count).toBe(900);
  expect(filesIn(state).filter((name) => name.includes("009999"))).toEqual([]);
});

test("a damaged model can be given up by renaming its folder", async () => {
  const state = await populated(false);
  rmSync(join(state, "models/1/journal"));
  await expect(monitorWith(MODEL, { state })).rejects.toThrow("journal is damaged: it is missing");
  renameSync(join(state, "models/1"), join(state, "models/1.deleted"));
  expect((await (await monitorWith(MODEL, { state })).get()).count).toBe(0);
  expect(readdirSync(join(state, "models"))).toEqual(["2"]);
});

test("damage that is met while the monitor runs stops that model alone, which can then be deleted", async () => {
  clockAt(Date.now());
  const state = await populated(false);
  const { monitor, url, notices } = await monitorWith(MODEL, { state });
  const other = modelAt(monitor, "other");
  await other.post("events", events(5));
  for (const name of filesIn(state).filter((each) => each.endsWith(".ldb")))
    writeFileSync(join(state, name), Buffer.alloc(statSync(join(state, name)).size >> 1, 7), { flag: "r+" });
  await until(async () => (await call(url("windows"))).status === 500);
  expect(await call(url("events"), "POST", events(1))).toMatchObject({
    status: 500,
    body: { error: expect.stringContaining("is damaged") },
  });
  expect((await call(`${monitor.url}/v1/models`)).body).toMatchObject([
    { name: "m", error: expect.any(String) },
    { count: 5 },
  ]);
  expect((await call(`${monitor.url}/metrics`)).body).toMatch(/model_unreadable{model="m"} 1\n.*storage_failing 1\n/s);
  expect([(await call(`${monitor.url}/v1/backup`)).status, notices]).toEqual([
    500,
    [expect.stringContaining("has stopped")],
  ]);
  expect([(await call(url(), "DELETE")).status, (await call(`${monitor.url}/healthz`)).body.status]).toEqual([
    204,
    "ok",
  ]);
});
