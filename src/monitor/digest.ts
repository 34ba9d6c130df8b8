import { createHash } from "node:crypto";

/** What a request's body is known by. It is stored with the request's idempotency key. */
export const bodyDigest = (text: string): string => createHash("sha256").update(text).digest("base64").slice(0, 22);
