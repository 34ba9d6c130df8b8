import { copyFile, link, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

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

/** Files that are replaced and never changed, so that a copy can share them: LevelDB's tables, and state.log. */
const UNCHANGING = /\.ldb$|^state\.log$/;

/** Copies a folder of the state, cheaply where the file system has hard links. It leaves out locks, and what `skips` says. */
export async function cloneFolder(
  from: string,
  to: string,
  skips: (name: string) => boolean = () => false,
): Promise<void> {
  const entries = await readdir(from, { withFileTypes: true });
  await mkdir(to, { recursive: true, mode: 0o700 });
  for (const entry of entries.filter(({ name }) => name !== "LOCK" && !skips(name))) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) await cloneFolder(source, target);
    else if (UNCHANGING.test(entry.name)) await link(source, target).catch(() => copyFile(source, target));
    else if (entry.isFile()) await copyFile(source, target);
  }
  await syncFolder(to);
  await syncFolder(dirname(to));
}
