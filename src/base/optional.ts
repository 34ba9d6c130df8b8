import { codeOf } from "./errors.js";

/** What an optional package exports. `advice` is the error if it is not installed. */
export function optional<Package>(importing: Promise<Package>, advice: string): Promise<Package> {
  return importing.catch((error: unknown) => {
    throw codeOf(error) === "ERR_MODULE_NOT_FOUND" ? new Error(advice) : error;
  });
}
