import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach } from "vitest";
import { stopAll } from "./processes.js";

/** A folder for one test file. It goes at the end, and each test's processes go with the test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "metricfold-test-"));
  let count = 0;
  afterEach(stopAll);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name = `file-${count++}`) => join(folder, name);
  const file = (content, name = undefined) => {
    const written = path(name);
    writeFileSync(written, content);
    return written;
  };
  return { folder, path, file, subfolder: () => mkdtempSync(path("sub-")) };
}

/** Events as CSV, with the first one's fields as the header. */
export const csv = (events) =>
  `${[Object.keys(events[0]), ...events.map(Object.values)].map((row) => row.join(",")).join("\n")}\n`;
