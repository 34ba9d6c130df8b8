// Runs the benchmarks, or those named: npm run bench -- core files
// They are bundled first, since a TypeScript loader would slow every typed array in the process: see core.ts.
// Each has a process of its own, so that none is compiled for another's types.

import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const ALL = [
  "core",
  "paths",
  "windows",
  "memory",
  "scale",
  "paired",
  "files",
  "monitor",
  "single-events",
  "dashboards",
  "classes",
  "models",
  "streams",
  "kafka",
  "history",
  "alerts",
  "learned",
  "sampling",
  "cluster",
];
const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !ALL.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from ${ALL.join(", ")}.`);

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}. All data is simulated.`);
for (const name of chosen.length > 0 ? chosen : ALL) {
  console.log(`\n${name}`);
  execFileSync(process.execPath, [...process.execArgv, fileURLToPath(new URL(`${name}.js`, import.meta.url))], {
    stdio: "inherit",
  });
}
