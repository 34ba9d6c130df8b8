/**
 * Keeps counts that corrections can lower from ever falling. Prometheus takes a counter that falls to have started again
 * from 0, so one corrected label would read as the whole history coming at once.
 */
export class RisingCounters {
  private readonly latest = new Map<string, number>();

  /** `offsets` is what each count has lost so far. `onChange` hears when that needs saving. */
  constructor(
    readonly offsets: Record<string, number>,
    private readonly onChange: () => void,
  ) {}

  /** A count, plus all that it has ever fallen by. */
  read(key: string, count: number): number {
    const fall = (this.latest.get(key) ?? count) - count;
    this.latest.set(key, count);
    if (fall > 0) {
      this.offsets[key] = (this.offsets[key] ?? 0) + fall;
      this.onChange();
    }
    return count + (this.offsets[key] ?? 0);
  }
}
