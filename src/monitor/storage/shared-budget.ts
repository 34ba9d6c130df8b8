import { sum } from "../../metrics/arithmetic.js";

/** Memory that all models draw on. A busy one may take it all, while the rest need little. */
export class SharedBudget {
  private readonly used = new Map<object, number>();

  constructor(private readonly bytes: number) {}

  /** Notes what one holder uses now. True if the budget is spent, and this is more than an equal share of it. */
  isOverShare(holder: object, bytes: number): boolean {
    const { used } = this;
    used.set(holder, bytes);
    return bytes > this.bytes / used.size && sum([...used.values()], (each) => each) > this.bytes;
  }

  /** Notes that a holder uses none. */
  release(holder: object): void {
    this.used.set(holder, 0);
  }

  forget(holder: object): void {
    this.used.delete(holder);
  }
}
