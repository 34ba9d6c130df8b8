// The release with state version 2 wrote fixtures/state/v2-folders from simulated events, and expected.json holds its answers.
// Half of what it was sent is in a checkpoint. After the kill, and in the backup, the other half is in the journal.

import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clock, clockAt, monitorWith } from "../support/in-process.js";
import { DAY, HOUR, modelAt } from "../support/monitor.js";
import { cli, ROOT } from "../support/processes.js";

const { subfolder } = scratch();
const FIXTURES = `${ROOT}test/fixtures/state/v2-folders`;
const { now, start, models, answers } = JSON.parse(readFileSync(`${FIXTURES}/expected.json`, "utf8"));

function folderWith(name) {
  clockAt(now);
  const state = subfolder();
  if (name === "backup") copyFileSync(`${FIXTURES}/backup`, join(state, "state.log"));
  else cpSync(`${FIXTURES}/${name}`, state, { recursive: true });
  return state;
}

const open = (state, own = models) => monitorWith(undefined, { state, config: { models: own } });
/** Weeks started on Thursday. */
const AS_THEY_WERE = { ...models, chargebacks: { ...models.chargebacks, window: { duration: "1w", origin: 0 } } };

function countsOf({ start, end, traffic, coverage, ...rest }) {
  const { count, provisional, withheld } = rest.report ?? rest;
  return { start, end, traffic, coverage, labelled: count + (provisional && !withheld ? provisional.labelled : 0) };
}

async function expectOldAnswers(monitor) {
  for (const [name, routes] of Object.entries(answers)) {
    for (const [route, expected] of Object.entries(routes)) {
      // The old cells end at whole hours. Where the journal's events are kept, a bound no longer has to move.
      const asked = route.slice(1).replace(`from=${start + HOUR + 1}`, `from=${start + HOUR}`);
      const answer = await modelAt(monitor, name).get(asked);
      // The release gave a precision for predictions that still waited for the default label.
      if (name === "chargebacks" && route !== "")
        expectClose([answer].flat().map(countsOf), [expected].flat().map(countsOf), 1e-9);
      else expectClose(answer, expected, 1e-9);
    }
  }
}

describe.each(["stopped", "killed", "backup"])("state version 2, %s,", (name) => {
  test("gives the release's answers, and again after a crash and after a stop", async () => {
    const { monitor, restart } = await open(folderWith(name), AS_THEY_WERE);
    await expectOldAnswers(monitor);
    for (const crash of [true, false]) {
      await restart({ crash });
      await expectOldAnswers(monitor);
    }
  });

  test("has its waiting predictions as events, which add only their labelled part", async () => {
    const { monitor } = await open(folderWith(name));
    const [fraud, animals, chargebacks] = ["fraud", "animals", "chargebacks"].map((each) => modelAt(monitor, each));
    const before = answers.fraud[""];
    expect((await fraud.ask("events", { id: "a51" })).body.events).toMatchObject([
      { time: start + 17 * HOUR, country: "DE", label: null },
    ]);
    await fraud.post("labels", [
      { id: "a51", label: 1 },
      { id: "b51", label: 1 },
    ]);
    await fraud.post("labels?replace=true", [{ id: "a51", label: 0 }]);
    await fraud.post("events", [{ id: "aearly", score: 1, country: "BR" }]);
    expect(await fraud.get()).toMatchObject({
      count: before.count + 3,
      traffic: { count: before.traffic.count + 1 },
      coverage: { waiting: { predictions: before.coverage.waiting.predictions - 2, labels: 1 } },
    });
    expect((await fraud.get("compare?with=next")).count).toBe(answers.fraud["/compare?with=next"].count + 2);
    await animals.post("labels", [
      { id: "a3", label: "dog" },
      { id: "a4", label: "dog" },
    ]);
    expect((await animals.get("report")).perClass.dog.confusion).toMatchObject({ tp: 1, fn: 1 });
    clock.pass(2 * DAY);
    await chargebacks.post("labels", [{ id: "anew0", label: 1 }]);
    expect((await chargebacks.get("report")).confusion).toMatchObject({ tp: 3, fp: 9 });
  });

  test("counts a matched id, a key and a file that was sent once, and cannot correct them", async () => {
    const { monitor } = await open(folderWith(name));
    const { post, get, ask } = modelAt(monitor, "fraud");
    expect((await post("labels", [{ id: "a0", label: 1 }])).body.rejected).toBe(0);
    expect((await post("labels?replace=true", [{ id: "a0", label: 0 }])).body.errors[0].message).toContain(
      "before an upgrade",
    );
    await post("events", [{ id: "a1", score: 0.5, time: start }]);
    expect([(await post("events", [], "a")).status, (await post("events", [], "b")).status]).toEqual([409, 409]);
    expect((await cli(["send", `${FIXTURES}/sent.csv`, "--url", monitor.url, "--model", "fraud"])).code).toBe(0);
    expectClose(await get(), { count: answers.fraud[""].count, traffic: { count: answers.fraud[""].traffic.count } });
    expect((await ask("report", { from: start + HOUR + 1, to: start + 2 * HOUR })).range).toContain(
      new Date(start + HOUR).toISOString(),
    );
    expect((await ask("compare", { with: "next", "slice.country": "DE" })).status).toBe(400);
  });

  test("keeps its weeks from Thursday in the list, and its figures under a new field", async () => {
    const { monitor } = await open(folderWith(name), {
      ...models,
      fraud: { ...models.fraud, by: ["card", "country"] },
    });
    const weeks = (await modelAt(monitor, "chargebacks").get("windows")).map(({ start, report }) => ({
      start,
      count: report.count,
    }));
    const [{ start: first, report }] = answers.chargebacks["/windows"];
    expect(weeks[0]).toEqual({ start: first, count: report.count });
    expectClose(
      (await modelAt(monitor, "fraud").get("report?by=country")).slices,
      answers.fraud["/report"].slices,
      1e-9,
    );
  });
});

test("an upgrade keeps the old state, puts it back if it fails, and is done again if it was cut short", async () => {
  const state = folderWith("killed");
  const aside = join(state, "state-version-2");
  await expect(open(state, { ...models, animals: {} })).rejects.toThrow('task is "multiclass" in the state');
  expect([readdirSync(state), readFileSync(join(state, "state.log"), "utf8")]).toEqual([
    ["catalog", "models", "state.log"],
    expect.stringContaining('"version":2'),
  ]);

  mkdirSync(aside);
  for (const part of ["catalog", "models"]) renameSync(join(state, part), join(aside, part));
  mkdirSync(join(state, "models", "99"), { recursive: true });
  writeFileSync(join(state, "importing"), "");
  const { monitor, notices } = await open(state, AS_THEY_WERE);
  await expectOldAnswers(monitor);
  expect([notices[0], existsSync(join(state, "models", "99"))]).toEqual([
    expect.stringContaining(`kept as ${aside}`),
    false,
  ]);
  await monitor.close();

  const again = subfolder();
  cpSync(aside, again, { recursive: true });
  rmSync(state, { recursive: true });
  await expectOldAnswers((await open(again, AS_THEY_WERE)).monitor);
});
