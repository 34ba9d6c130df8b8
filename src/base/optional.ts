import { codeOf } from "./errors.js";

/** What an optional package exports. `advice` is the error if it is not installed, and ends with the npm command. */
export function optional<Package>(importing: Promise<Package>, advice: string): Promise<Package> {
  return importing.catch((error: unknown) => {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Error(`${advice} (with -g, if metricfold is installed globally)`);
  });
}
