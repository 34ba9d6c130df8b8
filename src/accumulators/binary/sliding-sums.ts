/**
 * Sums by key over a queue of amounts, with nothing subtracted. It is two stacks: an amount that is on its way out knows
 * the sum of those with its key that will leave after it.
 */
export class SlidingSums {
  private keys: number[] = [];
  private amounts: number[] = [];
  /** The same for the stack that amounts leave by, oldest last. `rests` has what a key's older sum will then be. */
  private leavingKeys: number[] = [];
  private leavingAmounts: number[] = [];
  private rests: number[] = [];
  /** For each key, its sum in the older stack and then in the newer. */
  private sums = new Float64Array(16);

  sumOf(key: number): number {
    return this.sums[2 * key] + this.sums[2 * key + 1];
  }

  /** A key is a small whole number, and from 8 up must be added to before it is read. */
  add(key: number, amount: number): void {
    if (2 * key >= this.sums.length) {
      const grown = new Float64Array(4 * key);
      grown.set(this.sums);
      this.sums = grown;
    }
    this.keys.push(key);
    this.amounts.push(amount);
    this.sums[2 * key + 1] += amount;
  }

  /** Takes out the oldest amount, and returns its key. */
  dropOldest(): number {
    if (this.leavingKeys.length === 0) this.turnOver();
    const key = this.leavingKeys.pop() as number;
    this.leavingAmounts.pop();
    this.sums[2 * key] = this.rests.pop() as number;
    return key;
  }

  /** Each key and amount that it holds, oldest first. */
  entries(): [key: number, amount: number][] {
    const amounts = this.leavingAmounts.toReversed().concat(this.amounts);
    return [...this.leavingKeys.toReversed(), ...this.keys].map((key, k) => [key, amounts[k]]);
  }

  private turnOver(): void {
    const { sums } = this;
    [this.leavingKeys, this.leavingAmounts] = [this.keys.reverse(), this.amounts.reverse()];
    [this.keys, this.amounts] = [[], []];
    for (let k = 0; k < this.leavingKeys.length; k++) {
      const at = 2 * this.leavingKeys[k];
      this.rests.push(sums[at]);
      sums[at] += this.leavingAmounts[k];
      sums[at + 1] = 0;
    }
  }
}
