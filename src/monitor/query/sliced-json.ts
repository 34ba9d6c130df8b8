import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";

/** The JSON of a `SlicedReport`, in pieces, from that of its parts. */
export function slicedJson(by: readonly string[], { overall, slices, overflow, empty }: SlicedParts<Buffer>): Buffer[] {
  const named = slices
    .toSorted((a, b) => (a.key < b.key ? -1 : 1))
    .flatMap(({ key, partial, value }, k) => [
      `${k > 0 ? "," : ""}${JSON.stringify(key)}:{"partial":${partial},`,
      value.subarray(1),
    ]);
  const pieces = [
    `{"kind":"sliced","by":${JSON.stringify(by)},"overall":`,
    overall,
    ',"slices":{',
    ...named,
    '},"overflow":',
    overflow ?? empty,
    "}",
  ];
  return pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece));
}
