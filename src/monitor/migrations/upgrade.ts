import type { Settings } from "../config/config.js";
import type { Host } from "../host.js";
import { restoreBackup } from "../runtime/backup.js";
import type { Catalog } from "../runtime/catalog.js";
import { HEADER, type Holding, type StateFolder } from "../storage/state-folder.js";
import { withReceivers } from "./outbox.js";
import { migrateFrom1 } from "./version-1/migrate.js";
import { migrateFrom2 } from "./version-2/migrate.js";

async function importBackup(
  folder: StateFolder,
  { version, start }: Holding & { kind: "backup" },
  settings: Settings,
  host: Host,
): Promise<void> {
  if (version === HEADER.version) return restoreBackup(folder.log, start, folder);
  const old = await folder.scratch();
  try {
    await restoreBackup(folder.log, start, old);
    await migrateFrom2(old, folder, settings, host);
  } finally {
    await old.unlock();
  }
}

/** Returns where the old state is kept. */
async function importState(folder: StateFolder, version: number, settings: Settings, host: Host): Promise<string> {
  if (version === 2)
    return folder.importFromAside("state-version-2", (old) => migrateFrom2(old, folder, settings, host));
  let copy = "";
  await folder.import(async () => {
    await migrateFrom1(folder, settings, host);
    copy = await folder.keepLog("state-version-1.log");
  });
  return copy;
}

/** The catalog of a state folder, once whatever the folder holds has been brought to the current format. */
export async function upgradeState(folder: StateFolder, settings: Settings, host: Host): Promise<Catalog> {
  const holding = await folder.holding();
  if (holding.kind === "nothing")
    await folder.import(() => folder.writeCatalog({ models: [], nextFolder: 1 } satisfies Catalog));
  if (holding.kind === "backup") await folder.import(() => importBackup(folder, holding, settings, host));
  if (holding.kind === "state" && holding.version < HEADER.version) {
    const kept = await importState(folder, holding.version, settings, host);
    host.notice(
      `The state has been upgraded to version ${HEADER.version}, which earlier releases cannot open. The old one is kept as ${kept}.`,
    );
  }
  const catalog = await folder.readCatalog<Catalog>();
  return { ...catalog, outbox: catalog.outbox && withReceivers(catalog.outbox, settings.receivers, host) };
}
