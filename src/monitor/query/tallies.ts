import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";
import { contentsOf, type Share } from "../storage/cells/sheet.js";
import type { TallyKind } from "../storage/cells/tally.js";
import { type Content, fold, type Tally } from "../storage/cells/tally.js";
import { yieldIfBusy } from "../yield.js";
import type { Picked, Selection } from "./selection.js";

/** Which part of an answer: a slice by its name, null for the overflow, or undefined for all that matched. */
export type SliceName = string | null | undefined;

/** Some events of one series. */
export interface Cells<T extends Tally> {
  kind: TallyKind<T>;
  maxSlices: number;
  /** All of them, whatever their slices, by the quickest way. */
  whole(): Iterable<Content>;
  /** Those that a selection asks for, by slice. */
  pick(): Promise<Picked>;
}

/** The cells that a selection picks, folded. It holds one slice's tally at a time where it can. */
export class Tallies<T extends Tally> {
  /** Whether some events that were asked about so far may be in overflow. */
  isPartial = false;
  private readonly isWhole: boolean;
  private readonly wanted: Selection["wanted"];
  private picked: Promise<Picked> | undefined;
  private folded: Promise<T> | undefined;

  constructor(
    private readonly cells: Cells<T>,
    { only, wanted, weight, classWeights }: Selection,
  ) {
    this.isWhole = !only?.size && (weight ?? classWeights) === undefined;
    this.wanted = wanted;
  }

  /** Whether the total has been asked for, and so costs nothing more. */
  get hasTotal(): boolean {
    return this.folded !== undefined;
  }

  /** All that match. */
  total(): Promise<T> {
    const tally = (contents: Iterable<Content>): Promise<T> => fold(this.cells.kind.make(), contents);
    this.folded ??= this.isWhole
      ? tally(this.cells.whole())
      : this.select().then(({ slices, overflow }) =>
          tally(contentsOf([...slices.flatMap(({ shares }) => shares), ...overflow])),
        );
    return this.folded;
  }

  /** Something for all that match and, `withSlices`, for each slice and the overflow. */
  async parts<R>(
    present: (tally: T, slice: SliceName, isPartial?: boolean) => R,
    withSlices: boolean,
  ): Promise<SlicedParts<R>> {
    const { kind, maxSlices } = this.cells;
    const [empty, overall] = [present(kind.make(), null), present(await this.total(), undefined)];
    const parts: SlicedParts<R> = { empty, overall, overflow: undefined, slices: [] };
    if (!withSlices) return parts;

    const { slices, groups, overflow } = await this.select();
    const listed = new Map([...groups].slice(0, maxSlices));
    const lastOf = new Map(slices.map(({ group }, place) => [group, place]));
    const open = new Map<string, T>();
    const unlisted: Share[][] = [overflow];
    for (const [place, { group, shares }] of slices.entries()) {
      if (this.wanted?.has(group) === false) continue;
      const partial = listed.get(group);
      if (partial === undefined) {
        unlisted.push(shares);
        continue;
      }
      const tally = await fold(open.get(group) ?? kind.make(), contentsOf(shares));
      open.set(group, tally);
      if (lastOf.get(group) !== place) continue;
      open.delete(group);
      parts.slices.push({ key: group, partial, value: present(tally, group, partial) });
      await yieldIfBusy();
    }
    const rest = unlisted.flat();
    if (rest.length > 0) parts.overflow = present(await fold(kind.make(), contentsOf(rest)), null);
    return parts;
  }

  /** The names of the slices that match. This reads none of their events. */
  async names(): Promise<string[]> {
    return [...(await this.select()).groups.keys()];
  }

  private async select(): Promise<Picked> {
    this.picked ??= this.cells.pick();
    const picked = await this.picked;
    this.isPartial = picked.isPartial;
    return picked;
  }
}

/** The values of some parts by their names. An overflow with no events is left out. */
export function byName<R>({ overall, overflow, slices }: SlicedParts<R>): Map<SliceName, R> {
  const named = new Map<SliceName, R>([[undefined, overall], ...slices.map(({ key, value }) => [key, value] as const)]);
  return overflow === undefined ? named : named.set(null, overflow);
}
