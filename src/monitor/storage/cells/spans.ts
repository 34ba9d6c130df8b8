import { sum } from "../../../metrics/arithmetic.js";
import { yieldIfBusy } from "../../yield.js";
import type { BlobId, Store } from "../store.js";
import { decodePage, encodePage } from "./page.js";
import { type CellsBySlice, combine, type Entry, lazySheet, sheetOf } from "./sheet.js";
import { type Content, concatenated, folded, sizeOf, type Tally, type TallyKind } from "./tally.js";

/** About how many numbers a sorted page holds. */
const PAGE_SIZE = 2 ** 15;
/** A span is due to be sorted at this many loose pages, or this many numbers in them, unless one cell may hold more. */
const MAX_LOOSE = { pages: 16, size: 2 ** 19 };

/**
 * Where the cells of one span of time are stored. New events go into `loose` pages, so a late label costs no reading.
 * Now and then those are sorted in with the rest.
 */
export interface Span {
  sorted?: {
    pages: BlobId[];
    /** Which page has which slice. */
    directory: BlobId;
    /** One cell for all slices, where there are enough events for that to save time. */
    all?: BlobId;
    size: number;
  };
  loose: BlobId[];
  looseSize: number;
  /** About how many cells it has. */
  cells: number;
}

type Directory = [slice: string | null, partial: boolean, page: BlobId][];

/** Reads and writes spans of one kind of tally. */
export class Spans<T extends Tally> {
  constructor(
    private readonly store: Store,
    readonly kind: TallyKind<T>,
    readonly maxSlices: number,
  ) {}

  /** A span's events, by slice. Taken in the order of their names, each page is read once. */
  sheet({ sorted, loose }: Span): CellsBySlice {
    const sheets = loose.map((id) => sheetOf(this.page(id)));
    return combine(sorted ? [this.sortedSheet(sorted), ...sheets] : sheets, this.maxSlices);
  }

  /** A span's events, whatever their slices. */
  *whole({ sorted, loose }: Pick<Span, "sorted" | "loose">): Generator<Content> {
    const pages = sorted?.all ? [sorted.all] : (sorted?.pages ?? []);
    for (const id of [...pages, ...loose]) yield* this.page(id);
  }

  /** A sheet with one entry for each cell. */
  async entriesOf(sheet: CellsBySlice): Promise<Entry[]> {
    const entries: Entry[] = [];
    await this.condense(sheet, [...sheet.slices.keys()], (entry) => entries.push(entry));
    return entries;
  }

  /** A new span with the events of an old one, which is used up, and a loose page of some more. */
  async append(span: Span | undefined, entries: readonly Entry[]): Promise<Span> {
    const { sorted, loose = [], looseSize = 0, cells = 0 } = span ?? {};
    return {
      sorted,
      loose: [...loose, await this.putPage(entries)],
      looseSize: looseSize + sum(entries, sizeOf),
      cells: Math.max(cells, entries.length),
    };
  }

  /** 1 when a span's loose pages are due to be sorted in. That rewrites the whole span, so a large one waits for more. */
  fullness({ sorted, loose, looseSize }: Span): number {
    const room = Math.max(this.kind.heavy, Math.min(MAX_LOOSE.size, (sorted?.size ?? 0) / 4));
    return Math.max(loose.length / MAX_LOOSE.pages, looseSize / room);
  }

  /** A sorted copy of a span. */
  sort(span: Span): Promise<Span> {
    return this.write(this.sheet(span));
  }

  /** Puts a sorted `copy` of a span in place of its pages. The span may have had more appended since it was `old`. */
  replace(span: Span, old: Span, copy: Span): Span {
    this.free(old);
    const loose = span.loose.slice(old.loose.length);
    return { ...copy, loose, looseSize: span.looseSize - old.looseSize, cells: Math.max(span.cells, copy.cells) };
  }

  /** A new span with a sheet's events, sorted. */
  async write(sheet: CellsBySlice): Promise<Span> {
    const directory: Directory = [];
    const pages: BlobId[] = [];
    let waiting: Entry[] = [];
    let [size, written, anyFolded] = [0, 0, false];
    const turnPage = async (): Promise<void> => {
      const page = await this.putPage(waiting);
      pages.push(page);
      for (const { slice, partial } of waiting) directory.push([slice, partial, page]);
      [waiting, written] = [[], size];
    };
    await this.condense(sheet, [...sheet.slices.keys()].sort(), (entry) => {
      waiting.push(entry);
      size += sizeOf(entry);
      anyFolded ||= entry.packed !== undefined;
      return size - written >= PAGE_SIZE && turnPage();
    });
    if (waiting.length > 0) await turnPage();
    const all = directory.length > 1 && (anyFolded || size >= this.kind.heavy) ? await this.putAll(sheet) : undefined;
    const sorted = { pages, directory: this.store.putJson(directory), all, size };
    return { sorted, loose: [], looseSize: 0, cells: directory.length };
  }

  free({ sorted, loose }: Span): void {
    for (const id of [...loose, ...(sorted?.pages ?? []), sorted?.directory, sorted?.all]) if (id) this.store.free(id);
  }

  private page(id: BlobId): Entry[] {
    return decodePage(this.store.blob(id));
  }

  private sortedSheet(sorted: NonNullable<Span["sorted"]>): CellsBySlice {
    let open: { id: BlobId; entries: Map<string | null, Entry> } | undefined;
    const read = (slice: string | null, id: BlobId): Entry => {
      if (open?.id !== id) open = { id, entries: new Map(this.page(id).map((entry) => [entry.slice, entry])) };
      return open.entries.get(slice) as Entry;
    };
    return lazySheet(
      this.store
        .json<Directory>(sorted.directory)
        .map(([slice, partial, id]) => [slice, partial, () => read(slice, id)]),
      () => this.whole({ sorted, loose: [] }),
    );
  }

  /** Hands over each cell of a sheet as one entry: those of `keys`, and then the overflow. */
  private async condense(
    { slices, overflow }: CellsBySlice,
    keys: readonly string[],
    take: (entry: Entry) => unknown,
  ): Promise<void> {
    for (const [i, slice] of [...keys, ...(overflow.length > 0 ? [null] : [])].entries()) {
      const { partial, shares } = (slice !== null && slices.get(slice)) || { partial: false, shares: overflow };
      const contents = shares.map((share) => share());
      const { packed, rows } = concatenated(this.kind, contents) ?? (await folded(this.kind, contents));
      const wait = take({ slice, partial, packed, rows });
      // Most cells take less time than an await does.
      if (wait instanceof Promise) await wait;
      else if (packed || i % 256 === 255) await yieldIfBusy();
    }
  }

  private async putAll(sheet: CellsBySlice): Promise<BlobId> {
    return this.putPage([{ ...(await folded(this.kind, sheet.whole())), slice: null, partial: false }]);
  }

  private async putPage(entries: readonly Entry[]): Promise<BlobId> {
    const id = this.store.putBlob(encodePage(entries));
    await this.store.spill();
    await yieldIfBusy();
    return id;
  }
}
