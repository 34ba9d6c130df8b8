import type { Settings } from "../config/config.js";
import type { Host } from "../host.js";
import { restoreBackup } from "../runtime/backup.js";
import type { Catalog } from "../runtime/catalog.js";
import type { StateFolder } from "../storage/state-folder.js";
import { withReceivers } from "./outbox.js";
import { migrate } from "./version-1/migrate.js";

/** The catalog of a state folder, once whatever the folder holds has been brought to the current format. */
export async function upgradeState(folder: StateFolder, settings: Settings, host: Host): Promise<Catalog> {
  const holding = await folder.holding();
  if (holding.kind === "nothing")
    await folder.import(() => folder.writeCatalog({ models: [], nextFolder: 1 } satisfies Catalog));
  if (holding.kind === "backup") await folder.import(() => restoreBackup(folder, holding.start));
  if (holding.kind === "state" && holding.version === 1) {
    await folder.import(async () => {
      await migrate(folder, settings, host);
      const copy = await folder.keepLog("state-version-1.log");
      host.notice(
        `The state has been upgraded to version 2, which earlier releases cannot open. The old one is kept as ${copy}.`,
      );
    });
  }
  const catalog = await folder.readCatalog<Catalog>();
  return { ...catalog, outbox: catalog.outbox && withReceivers(catalog.outbox, settings.receivers, host) };
}
