import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readdir, realpath, rm, symlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";

/** Whether a process is listening on a socket file. Only a sure "no" counts as no. */
async function isAlive(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(codeOf(error) ?? "");
  } finally {
    socket.destroy();
  }
}

/**
 * Claims a folder for this process, and returns how to let it go. The claim is a listening socket in the folder: the
 * kernel ends it the moment its process dies, and it holds across containers, where a process id means nothing.
 * Every release claims a folder this way. A lock from a library would not keep an upgrade out of a folder that is in use.
 * Each claimant listens before it looks for others, so two that start together cannot both miss the other.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const real = await realpath(folder);
  const busy = new Error(`Another monitor is using ${folder}. Stop it, or give this one a folder of its own.`);
  const server = createServer((socket) => socket.destroy()).unref();
  if (process.platform === "win32") {
    await once(
      server.listen(`\\\\.\\pipe\\metricfold-${createHash("sha256").update(real).digest("hex")}`),
      "listening",
    ).catch(() => Promise.reject(busy));
    return async () => void server.close();
  }

  const own = `lock-${randomBytes(6).toString("hex")}`;
  const release = async (): Promise<void> => {
    server.close();
    await rm(join(real, own), { force: true });
  };
  // A socket's path may be about 100 bytes at most, so a deep folder is reached through a link.
  const scratch = Buffer.byteLength(real) > 80 ? await mkdtemp(join(tmpdir(), "metricfold-")) : undefined;
  try {
    const near = scratch ? join(scratch, "to") : real;
    if (scratch) await symlink(real, near);
    await once(server.listen(join(near, own)), "listening");
    for (const name of await readdir(real)) {
      if (!/^lock-[0-9a-f]{12}$/.test(name) || name === own) continue;
      if (await isAlive(join(near, name))) throw busy;
      await rm(join(real, name), { force: true });
    }
    return release;
  } catch (error) {
    await release();
    throw error;
  } finally {
    if (scratch) await rm(scratch, { recursive: true });
  }
}
