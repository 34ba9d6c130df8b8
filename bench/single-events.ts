// One event in each POST, beside a bare server that also syncs together the requests that came during its last sync.

import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { serve, start, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { compareSlow, row } from "./measure.js";

const COUNT = 6400;

const BARE = `
const fd = fs.openSync(process.argv[1], "a");
let [waiting, isSyncing] = [[], false];
function sync() {
  const group = waiting;
  [waiting, isSyncing] = [[], group.length > 0];
  if (isSyncing) fs.fdatasync(fd, () => { for (const response of group) response.end('{"accepted":1}'); sync(); });
}
const server = http.createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
    fs.writeSync(fd, JSON.stringify(JSON.parse(Buffer.concat(chunks))));
    waiting.push(response);
    if (!isSyncing) sync();
  });
}).listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

let sent = 0;

/** Posts from so many connections. They are plain sockets, since Node's client would be slower than the bare server. */
function post(url, clients) {
  const client = async () => {
    const socket = connect({ port: new URL(url).port, host: "127.0.0.1", noDelay: true });
    for (let k = 0; k < COUNT / clients; k++) {
      const body = JSON.stringify({ id: `e${sent++}`, label: k % 2, score: (sent % 997) / 997 });
      socket.write(
        `POST /v1/models/bench/events HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
      );
      let reply = "";
      while (!reply.includes("}")) reply += (await once(socket, "data"))[0];
      if (!reply.includes('"accepted":1')) throw new Error(reply);
    }
    socket.destroy();
  };
  return Promise.all(Array.from({ length: clients }, client));
}

try {
  const [bare] = await start(process.execPath, ["-e", BARE, join(folder, "bare.log")]).waitFor(/http:\S+/);
  const { url } = await serve(["--state", join(folder, "state")]);
  const cost = await compareSlow({ many: () => post(url, 64), one: () => post(url, 1), bare: () => post(bare, 64) }, 7);
  const rate = (seconds) => Math.round(COUNT / seconds).toLocaleString("en");
  row("the monitor, from 64 clients: events a second", rate(cost.many));
  row("  against one client", rate(cost.one), cost.one / cost.many, { least: 2 });
  row("  against the bare server", rate(cost.bare), cost.bare / cost.many, { least: 0.5 });
} finally {
  await stopAll();
}
