import { HOUR } from "../base/calendar.js";

/** The longest that a server may ask to be left alone. */
const LONGEST = HOUR;

/** How many milliseconds a response asks its client to wait. 0 if it does not say. */
export function retryAfterOf({ headers }: { headers: Pick<Headers, "get"> }): number {
  const header = headers.get("retry-after") ?? "";
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait > 0 ? Math.min(wait, LONGEST) : 0;
}

/** Whether a server that failed a request with this status would refuse it again. */
export function isFinalStatus(status: number): boolean {
  return status < 500 && status !== 408 && status !== 429;
}
