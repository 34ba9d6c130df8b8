import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { codeOf, messageOf } from "../../base/errors.js";
import { Refusal } from "../refusal.js";

/** A request's body, unzipped. One past the limit, before or after that, is refused as soon as that is known. */
export async function bodyOf(request: IncomingMessage, limit: number): Promise<Buffer> {
  const tooLarge = (): Refusal => new Refusal("too-large", `A body may be ${limit} bytes at most, once unzipped.`);
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding !== "identity" && encoding !== "gzip")
    throw new Refusal("unsupported", "Send the body with gzip, or uncompressed.");
  if (Number(request.headers["content-length"]) > limit) throw tooLarge();
  const body = await new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const take = (chunk: Buffer): void => {
      length += chunk.length;
      if (length <= limit) chunks.push(chunk);
      else {
        request.off("data", take).pause();
        reject(tooLarge());
      }
    };
    request.on("data", take).on("error", reject);
    request.on("end", () => resolve(Buffer.concat(chunks)));
  });
  if (encoding === "identity") return body;
  return promisify(gunzip)(body, { maxOutputLength: limit }).catch((error: unknown) => {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
    throw new Refusal("bad-request", `The body is not whole gzip data: ${messageOf(error)}.`);
  });
}
