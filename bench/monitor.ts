import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { modelAt } from "../test/support/monitor.js";
import { serve, start, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { compareSlow, row } from "./measure.js";
import { agent, million } from "./posting.js";
import { megabytesOnDisk } from "./watching.js";

/** Parses each body, appends it, and syncs it to the disk before it answers. */
const BARE = `
const fd = fs.openSync(process.argv[1], "a");
const server = http.createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
    const body = Buffer.concat(chunks);
    const accepted = JSON.parse(body).length;
    fs.writeSync(fd, body);
    fs.fdatasyncSync(fd);
    response.end(JSON.stringify({ accepted }));
  });
}).listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

try {
  const [bareUrl] = await start(process.execPath, ["-e", BARE, join(folder, "bare.log")]).waitFor(/http:\S+/);
  const monitor = await serve(["--state", join(folder, "state")]);
  const resident = [];
  const ours = async () => {
    await million(monitor.url);
    if (process.platform === "linux")
      resident.push(
        Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${monitor.child.pid}/status`, "utf8"))[1]) * 1.024e-3,
      );
  };
  const cost = await compareSlow({ bare: () => million(bareUrl), ours }, 10);
  row("a bare node:http server, events a second", Math.round(1e6 / cost.bare).toLocaleString("en"));
  row("the monitor with --state", Math.round(1e6 / cost.ours).toLocaleString("en"), cost.bare / cost.ours, {
    least: 0.5,
  });
  if (resident.length > 0)
    row("  resident memory: 1M events, then 10M", `${resident[0].toFixed(0)} MB`, resident.at(-1), { unit: "MB" });
  row("  state on disk after 10M events", "", megabytesOnDisk(join(folder, "state")), { unit: "MB" });
  const more = await serve();
  const megabytes = async (models) => {
    const waiting = Array.from({ length: 1000 }, (_, id) => ({ id, score: id / 1000 }));
    for (let k = 0; k < models; k++) await modelAt(more, `${models}-${k}`).post("events", waiting);
    return Number(execFileSync("ps", ["-o", "rss=", "-p", `${more.child.pid}`])) * 1.024e-3;
  };
  const [one, hundred] = [await megabytes(1), await megabytes(99)];
  row("  each further model, with 1,000 waiting", "", (hundred - one) / 99, { unit: "MB" });
} finally {
  agent.destroy();
  await stopAll();
}
