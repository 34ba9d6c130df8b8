import { randomUUID } from "node:crypto";
import { Refusal } from "../refusal.js";

const MAX_SILENCES = 1000;

/** Holds back the messages of a rule and a key, or of all, until some time. */
export interface Silence {
  id: string;
  rule?: string;
  key?: string;
  since: number;
  until: number;
  reason?: string;
}

/** A model's silences. One that has run out is forgotten. */
export class Silences {
  constructor(
    public all: Silence[],
    private readonly onChange: () => void,
  ) {}

  activeAt(now: number): Silence[] {
    return this.all.filter(({ until }) => until > now);
  }

  add(silence: Omit<Silence, "id" | "since">, now: number): Silence {
    const active = this.activeAt(now);
    if (active.length >= MAX_SILENCES)
      throw new Refusal("too-many", `A model may have ${MAX_SILENCES} silences. End one first.`);
    const added = { id: randomUUID(), ...silence, since: now };
    this.set([...active, added]);
    return added;
  }

  set(all: Silence[]): void {
    this.all = all;
    this.onChange();
  }

  /** Whether a message is held back. One that is about no key is held only by a silence that names none. */
  holds(now: number, rule: string, key?: string): boolean {
    return this.all.some((each) => each.until > now && (each.rule ?? rule) === rule && (each.key ?? key) === key);
  }
}
