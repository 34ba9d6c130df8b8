// Windows cannot rename over a file that is open, nor a folder that holds one. Linux can, so the monitor is run with a
// rename that looks at its process's open files first.

import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/folder.js";
import { call, modelAt, positives } from "../support/monitor.js";
import { ROOT, serve } from "../support/processes.js";

const { file, subfolder } = scratch();

const watcher = file(
  `const fs = require("node:fs");
  const { rename } = fs.promises;
  const targetOf = (fd) => { try { return fs.readlinkSync("/proc/self/fd/" + fd); } catch { return ""; } };
  fs.promises.rename = (from, to) => {
    const isOpen = fs.readdirSync("/proc/self/fd").map(targetOf).some((path) => [from, to].includes(path) || path.startsWith(from + "/"));
    fs.writeSync(2, "renamed " + (isOpen ? "open " : "closed ") + require("node:path").basename(to) + "\\n");
    return rename(from, to);
  };
  require("node:module").syncBuiltinESMExports();`,
  "watcher.cjs",
);
const watched = (state) =>
  serve(["--state", state, "--drop-history"], { env: { NODE_OPTIONS: `--require ${watcher}` } });

test("a migration, a checkpoint, a restore and a deletion rename nothing that is open", async () => {
  const [old, restored] = [subfolder(), subfolder()];
  copyFileSync(`${ROOT}test/fixtures/state/v1-full/killed.log`, join(old, "state.log"));
  const first = await watched(old);
  await modelAt(first, "new").post("events", positives(3, 1));
  writeFileSync(join(restored, "state.log"), Buffer.from(await (await fetch(`${first.url}/v1/backup`)).arrayBuffer()));
  const second = await watched(restored);
  expect((await call(modelAt(second, "new").url(), "DELETE")).status).toBe(204);
  const told = (await Promise.all([first, second].map((monitor) => monitor.stop("SIGTERM"))))
    .map(({ stderr }) => stderr)
    .join("");
  const kinds = new Set(told.match(/^renamed .*/gm).map((line) => line.replace(/\d+/, "N")));
  expect([...kinds].sort()).toEqual(
    ["N.deleted", "catalog", "importing", "journal", "state.log"].map((name) => `renamed closed ${name}`),
  );
});
