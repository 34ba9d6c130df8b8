import { className } from "./classes.js";

/** The names that are in use, so that another spelling of one, such as `1` for `1.0`, does not become a second. */
export class Spellings {
  private readonly known = new Set<string>();
  private readonly byClassName = new Map<string, string>();

  constructor(names: Iterable<unknown> = []) {
    for (const name of names) if (name !== undefined) this.add(String(name));
  }

  add(name: string): void {
    if (this.known.has(name)) return;
    this.known.add(name);
    const usual = className(name);
    if (usual === name || !this.byClassName.has(usual)) this.byClassName.set(usual, name);
  }

  /** Whether a name is in use as it stands. */
  has(name: string): boolean {
    return this.known.has(name);
  }

  /** The name in use for which `className` gives this, if there is one. */
  find(usual: string): string | undefined {
    return this.byClassName.get(usual);
  }
}
