import { countBefore } from "../base/sorted.js";

/** For some fields that hold numbers, where each is cut into slices. */
export type Bands = Readonly<Record<string, readonly number[]>>;

/** The most edges of one field. */
const MAX_EDGES = 1000;

/** Whether a value lists finite numbers that rise. */
export function areEdges(edges: unknown): edges is number[] {
  const rises = (edge: number, k: number, all: number[]): boolean => Number.isFinite(edge) && !(edge <= all[k - 1]);
  return Array.isArray(edges) && edges.length > 0 && edges.length <= MAX_EDGES && edges.every(rises);
}

/** A field's edges, if it has any. */
export const edgesOf = (bands: Bands | undefined, field: string): readonly number[] | undefined =>
  bands && Object.hasOwn(bands, field) ? bands[field] : undefined;

/** The names of the bands, from the lowest up. */
export const bandNames = (edges: readonly number[]): string[] =>
  [...edges, ""].map((upper, k) => `${edges[k - 1] ?? ""}..${upper}`);

/** What names the band of a number: `..10`, `10..100` or `100..`. A band holds its lower edge. No number is "". */
export function bandNamer(edges: readonly number[]): (value: number | undefined) => string {
  const names = bandNames(edges);
  return (value = NaN) => (Number.isNaN(value) ? "" : names[countBefore(edges, (edge) => edge <= value)]);
}
