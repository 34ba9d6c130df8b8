import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";

/** Makes a folder's list of files durable. A rename or a new file is not until then. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

/** Writes a whole file, and waits until the disk has it. */
async function writeDurably(path: string, content: Uint8Array): Promise<void> {
  const handle = await open(path, "w", 0o600);
  try {
    await handle.writeFile(content);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Replaces a file, so that a crash leaves either all of the old one or all of the new. */
export async function replaceFile(path: string, content: Uint8Array): Promise<void> {
  const next = `${path}.next`;
  try {
    await writeDurably(next, content);
    await rename(next, path);
  } catch (error) {
    await rm(next, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

/** Throws unless the disk will take a file of this size at this path. */
export async function checkRoom(path: string, bytes: number): Promise<void> {
  await writeDurably(path, Buffer.alloc(bytes)).finally(() => rm(path, { force: true }));
}
