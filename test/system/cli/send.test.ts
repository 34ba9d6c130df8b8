import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { expectClose } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { monitorWith } from "../../support/in-process.js";
import { call, DAY, T0 } from "../../support/monitor.js";
import { cli, freePort } from "../../support/processes.js";
import { events } from "../../support/simulate.js";

const { file, subfolder } = scratch();
const send = ({ url }, args, options) => cli(["send", ...args, "--url", url, "--model", "m"], options);
const rows = (count) =>
  events(count).map(({ label, score }, i) => ({
    id: `r${i}`,
    time: new Date(T0 + (i % 50) * DAY).toISOString(),
    Country: ["BR", "DE"][i % 2],
    score,
    label,
  }));

test("a file gives the monitor what eval gives, and counts once however often and under whatever name it is sent", async () => {
  const { monitor, get, ask } = await monitorWith({ by: "country" });
  const content = csv(rows(5000));
  for (const path of [file(content), file(gzipSync(content))])
    expect(await send(monitor, [path])).toMatchObject({
      code: 0,
      stderr: "",
      stdout: expect.stringContaining("Sent 5000 predictions"),
    });
  expect((await send(monitor, ["-"], { input: content })).code).toBe(0);
  expectClose(
    await get("report"),
    JSON.parse((await cli(["eval", file(content), "--by", "country", "--json"])).stdout),
  );
  expect((await ask("report", { from: T0, to: T0 + DAY })).body.overall.count).toBe(100);
});

test("old predictions take the default only where no label comes for them", async () => {
  const { monitor, get } = await monitorWith({ defaultLabel: 0, ttl: "45d" }, { state: subfolder() });
  const all = rows(3000);
  const labels = file(csv(all.filter(({ label }) => label).map(({ id }) => ({ id, label: 1 }))));
  const predictions = file(all.map(({ label: _, ...row }) => JSON.stringify(row)).join("\n"));
  for (let run = 0; run < 2; run++) expect((await send(monitor, [predictions, "--labels", labels])).code).toBe(0);
  expectClose(await get("report"), JSON.parse((await cli(["eval", file(csv(all)), "--json"])).stdout));
});

test("a row with an empty label waits by its id, and classes take the model's spelling", async () => {
  const { monitor, get } = await monitorWith({ positive: "TRUE", by: "country" });
  const { stderr } = await send(monitor, [
    file("id,truth,score,land\na,True,0.9,BR\nb,,0.2,BR\n"),
    "--label",
    "truth",
    "--by",
    "land",
  ]);
  expect(stderr).toContain("no time column");
  expect(await get()).toMatchObject({ count: 1, coverage: { waiting: { predictions: 1 } } });
  expect((await get("report")).slices.BR.confusion.tp).toBe(1);
});

test.each([
  ["multiclass", "label,cat,dog\ncat,0.9,0.1\ndog,0.6,0.4\n", ["--scores", "cat,dog"]],
  ["multilabel", "label,prediction\na|b,a|b\na,\n", []],
])("a %s model's file is read as its task needs", async (task, content, flags) => {
  const { monitor, get } = await monitorWith({ task });
  await send(monitor, [file(content), ...flags]);
  expect(await get("report")).toMatchObject({ kind: task, count: 2, accuracy: 0.5 });
});

test("a bad row far down a file stops the command before anything is sent, unless it is to be skipped", async () => {
  const { monitor, get } = await monitorWith({});
  const path = file(`${csv(rows(4500))}x,2024-01-01,BR,0.5,spam\n`, "bad.csv");
  expect(await send(monitor, [path])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('bad.csv line 4502: label "spam"'),
  });
  expect((await get()).count).toBe(0);
  expect(await send(monitor, [path, "--skip-invalid"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Skipped 1 row"),
  });
  expect((await get()).count).toBe(4500);
});

test("a row that only the monitor can refuse is named by its line", async () => {
  const { monitor } = await monitorWith({});
  const path = file("label,score,time\n1,1,2024-01-01\n1,1,2999-01-01\n", "future.csv");
  expect(await send(monitor, [path])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/future.csv line 3: time .* ahead/),
  });
  expect(await send(monitor, [path, "--skip-invalid"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("rejected 1 row"),
  });
});

test("two exports that overlap, in any order, count each id once, and --replace corrects a label", async () => {
  const { monitor, get } = await monitorWith({});
  const all = rows(5000);
  for (const some of [all.slice(0, 3000), all.slice(0, 4000), all.slice(1000).reverse()])
    expect((await send(monitor, [file(csv(some))])).code).toBe(0);
  expectClose(await get("report"), JSON.parse((await cli(["eval", file(csv(all)), "--json"])).stdout));
  const reversed = file(csv(all.map(({ id }) => ({ id, label: 0 }))));
  expect(await send(monitor, [reversed])).toMatchObject({ code: 2, stderr: expect.stringContaining("--replace") });
  expect((await send(monitor, [reversed, "--replace"])).code).toBe(0);
  expect((await get("report")).confusion).toMatchObject({ tp: 0, fn: 0 });
});

test("tags and bands are read with the file's decimal mark, and a date is the model's own day", async () => {
  const model = { bands: { fee: [1] }, tags: ["amount", "shop"], timeZone: "America/New_York" };
  const { monitor, get } = await monitorWith(model);
  const { code, stderr } = await send(monitor, [
    file("id;time;label;score;Amount;fee\na;2025-03-04;1;0,9;1.234,5;0,5\n"),
  ]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('the tag "shop"')]);
  expect((await get("events?from=2025-03-04&slice.fee=..1")).events).toMatchObject([
    { amount: "1234.5", fee: 0.5, shop: null },
  ]);
});

test("a file with no ids that has grown since it was sent is refused, and two that are alike both count", async () => {
  const { monitor, get } = await monitorWith({});
  const withoutIds = (count) => file(csv(rows(count).map(({ id: _, ...row }) => row)));
  await send(monitor, [withoutIds(100), withoutIds(100)]);
  expect(await send(monitor, [withoutIds(150)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has been sent before"),
  });
  expect((await get()).count).toBe(200);
});

test("a lost answer is tried again and counts once, and a sign-in page is not taken for a monitor", async () => {
  const { monitor, get } = await monitorWith({}, { token: "s3cret" });
  let posts = 0;
  const proxy = createServer(async (request, response) => {
    const { authorization, "idempotency-key": key } = request.headers;
    if (!authorization) return response.writeHead(302, { location: "/sign-in" }).end();
    const body = request.method === "POST" ? Buffer.concat(await request.toArray()).toString() : undefined;
    const answer = await call(monitor.url + request.url, request.method, body, {
      authorization,
      ...(key && { "idempotency-key": key }),
    });
    if (key && ++posts === 1) return response.destroy();
    return response.writeHead(answer.status, { "content-type": "application/json" }).end(JSON.stringify(answer.body));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close());
  const [through, path] = [{ url: `http://127.0.0.1:${proxy.address().port}` }, file(csv(rows(10)))];
  expect(await send(through, [path], { env: {} })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not as a monitor does"),
  });
  expect(await send(through, [path], { env: { METRICFOLD_TOKEN: "s3cret" } })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Trying again"),
  });
  expect(
    (await call(`${monitor.url}/v1/models/m`, "GET", undefined, { authorization: "Bearer s3cret" })).body.count,
  ).toBe(10);
  expect((await get()).error).toContain("token");
});

test.each([
  [{ by: "country" }, "label,score\n1,1\n", [], 'no column "country"'],
  [{}, "label,score\n1,1\n", ["--by", "country"], "the model is not sliced"],
  [{}, "label,score\n", [], "no prediction was counted"],
])("a file that does not suit %j is refused", async (model, content, flags, message) => {
  const { monitor } = await monitorWith(model);
  expect(await send(monitor, [file(content), ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("a monitor that is not there is said to be so at once", async () => {
  const { code, stderr } = await send({ url: `http://127.0.0.1:${await freePort()}` }, [file("label,score\n1,1\n")]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("cannot be reached")]);
});

test("a file of ids and labels alone is sent as labels, and one with other columns is with --labels", async () => {
  const { monitor, get } = await monitorWith({});
  const all = rows(90).map(({ time: _, ...row }) => row);
  await send(monitor, [file(csv(all.map(({ label: _, ...row }) => row)))]);
  const labels = (from, more) => file(csv(all.slice(from, from + 30).map(({ id, label }) => ({ id, label, ...more }))));
  expect(await send(monitor, [labels(0)])).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringContaining("Sent 30 labels"),
  });
  expect(
    (await send(monitor, ["-"], { input: csv(all.slice(30, 60).map(({ id, label }) => ({ id, label }))) })).code,
  ).toBe(0);
  const wider = labels(60, { p_fraud: 0.5 });
  expect(await send(monitor, [wider])).toMatchObject({ code: 2, stderr: expect.stringMatching(/--score.*--labels/) });
  expect((await send(monitor, ["--labels", wider])).code).toBe(0);
  expectClose(await get("report"), JSON.parse((await cli(["eval", file(csv(all)), "--json"])).stdout));
});

test.each([
  ["swallowed-rows", 'text,label,score\n"a,1,0.9\nb,0,0.1\nc",1,0.8\n', []],
  ["unused-times", "created_at,label,score\n2024-01-01,1,0.9\n", []],
  ["unused-weights", "weight,label,score\n3,1,0.9\n", []],
  ["repeated-flag", "a,label,score\n0.2,1,0.9\n", ["--score", "a", "--score", "score"]],
])("%s stops it before anything is sent", async (code, text, flags) => {
  const { monitor, get } = await monitorWith({});
  const args = [file(text), ...flags];
  expect(await send(monitor, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(`--allow ${code}.`) });
  expect((await get()).count).toBe(0);
  expect((await send(monitor, [...args, "--allow", code])).code).toBe(0);
  expect((await get()).count).toBe(1);
});
