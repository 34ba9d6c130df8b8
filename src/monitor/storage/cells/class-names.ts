/** Classes numbered for good as they come, so that a row can name one by a number. */
export class ClassNames {
  private readonly numbers: Map<string, number>;

  constructor(
    readonly names: string[] = [],
    private readonly limit = Infinity,
  ) {
    this.numbers = new Map(names.map((name, number) => [name, number]));
  }

  /** A class's number; -1 for a new one past the limit. */
  numberOf(name: string): number {
    const known = this.numbers.get(name);
    if (known !== undefined || this.names.length >= this.limit) return known ?? -1;
    this.numbers.set(name, this.names.length);
    return this.names.push(name) - 1;
  }
}
