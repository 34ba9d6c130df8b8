const float = new DataView(new ArrayBuffer(8));

/**
 * A 64-bit hash of JSON data that ignores key order and how numbers are spelt, so it survives other languages and
 * databases. It finds accidents, not forgery. Web Crypto is asynchronous, which `toJSON` cannot be.
 */
export function digest(data: unknown): string {
  return hash(data, false);
}

/**
 * A snapshot's digest without the last bits of its sums, which depend on how the work was spread. Whole numbers count
 * in full, and the rest to seven digits. The digests inside it are left out.
 */
export function roughDigest(snapshot: object): string {
  return hash(snapshot, true);
}

function hash(data: unknown, rough: boolean): string {
  let a = 0x243f6a88;
  let b = 0x13198a2e;
  const mix = (word: number): void => {
    a = Math.imul(a ^ word, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b + a, 0x85ebca6b);
    b ^= b >>> 13;
  };
  const visit = (value: unknown): void => {
    if (typeof value === "number" && Number.isFinite(value)) {
      float.setFloat64(0, (rough && !Number.isInteger(value) ? Math.fround(value) : value) + 0);
      mix(float.getInt32(0));
      mix(float.getInt32(4));
    } else if (typeof value === "string") {
      mix(-1);
      mix(value.length);
      for (let i = 0; i < value.length; i++) mix(value.charCodeAt(i));
    } else if (Array.isArray(value)) {
      mix(-2);
      mix(value.length);
      for (let i = 0; i < value.length; i++) visit(value[i]);
    } else if (typeof value === "object" && value !== null) {
      const entries = Object.entries(value).filter(
        ([key, field]) => field !== undefined && !(rough && (key === "checksum" || key === "digest")),
      );
      mix(-3);
      visit(entries.sort(([one], [two]) => (one < two ? -1 : 1)));
    } else {
      mix(typeof value === "boolean" ? -4 - +value : -6);
    }
  };
  visit(data);
  return [a, b].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}
