// Who may import whom. Biome refuses circles.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path/posix";
import { expect, test } from "vitest";

const CORE = "base metrics accumulators";
const LIBRARY = `${CORE} histogram stream input operators files render exporters redis node:`;
const BASICS = `${LIBRARY} monitor/refusal.ts monitor/yield.ts monitor/lock.ts monitor/host.ts monitor/retry.ts monitor/digest.ts monitor/config`;
const READERS = `${BASICS} monitor/query monitor/rules`;
const MODELS = `${BASICS} monitor/storage monitor/ingest monitor/model`;
const RUNNING = `${MODELS} monitor/query monitor/rules monitor/receivers monitor/sources monitor/runtime`;

/** For each part of src/, what it may import beside itself: other parts, single files, and packages. */
const MAY_IMPORT = {
  base: "",
  histogram: "",
  metrics: "base histogram",
  "accumulators/shared": "base histogram metrics valibot",
  accumulators: "base histogram metrics valibot",
  stream: CORE,
  input: CORE,
  operators: `${CORE} histogram stream rxjs`,
  "index.ts": `${CORE} stream operators`,
  files: `${CORE} input node: papaparse hyparquet hyparquet-compressors crc-32 fastest-levenshtein`,
  render: `${CORE} string-width d3-time`,
  exporters: `${CORE} node: prom-client @opentelemetry`,
  redis: "base node: ioredis",
  evaluation: `${CORE} stream input operators files node: piscina`,
  cluster: `${CORE} operators files evaluation redis monitor/client node: bullmq ioredis`,
  cli: `${LIBRARY} evaluation cluster monitor commander write-file-atomic`,

  "monitor/config": `${LIBRARY} valibot`,
  "monitor/storage": `${BASICS} classic-level lru-cache crc-32 hyparquet`,
  "monitor/ingest": `${BASICS} monitor/storage/events/records.ts`,
  "monitor/model": `${MODELS} monitor/migrations/report-only-windows.ts`,
  "monitor/query": `${MODELS} lru-cache`,
  "monitor/rules": READERS,
  "monitor/receivers": `${BASICS} monitor/rules/alert-state.ts p-retry undici proxy-from-env`,
  "monitor/sources": `${BASICS} monitor/ingest ioredis @platformatic hyparquet-compressors`,
  "monitor/runtime": RUNNING,
  "monitor/migrations": RUNNING,
  "monitor/dashboard/browser": `${READERS} monitor/dashboard preact uplot papaparse`,
  "monitor/dashboard": `${READERS} monitor/receivers/message.ts monitor/sources monitor/runtime lru-cache`,
  "monitor/http": `${READERS} monitor/ingest monitor/receivers/message.ts monitor/runtime monitor/dashboard valibot hono @hono`,
  "monitor/demo": BASICS,
  "monitor/client": `${BASICS} monitor/ingest/commands.ts evaluation/id-file.ts rxjs p-retry`,
  monitor: `${LIBRARY} @hono`,
};

const SOURCE = new URL("../src/", import.meta.url);
const isIn = (path, part) => path === part || path.startsWith(part.endsWith(":") ? part : `${part}/`);

function importsOf(file) {
  const named = readFileSync(new URL(file, SOURCE), "utf8").matchAll(
    /(?:^import |^(?:import|export|\}).* from |import\()"([^"]+)"/gm,
  );
  return Array.from(named, ([, name]) =>
    name.startsWith(".") ? normalize(join(dirname(file), name)).replace(/\.js$/, ".ts") : name,
  );
}

test("each part of the source imports only what it may", () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  const refused = files.flatMap((native) => {
    const file = native.replaceAll("\\", "/");
    const part = Object.keys(MAY_IMPORT).find((each) => isIn(file, each));
    const allowed = [part, ...MAY_IMPORT[part].split(" ")];
    return importsOf(file).flatMap((target) =>
      allowed.some((each) => isIn(target, each)) ? [] : `${file} imports ${target}`,
    );
  });
  expect(files.flatMap(importsOf)).toContain("monitor/query/query.ts");
  expect(refused).toEqual([]);
});
