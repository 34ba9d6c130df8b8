import { InvalidEventError, unlessRefused } from "../base/errors.js";
import { className, isMissing, textOfCell } from "./classes.js";
import { itemsOf } from "./lists.js";
import type { ValueOptions } from "./options.js";
import { Spellings } from "./spellings.js";

/** The fields that hold classes. */
export type ClassField = "label" | "prediction";

/** What differs from one source to another. */
export interface ClassDialect {
  decimal?: string;
  /** Whether text is known to be as its sender meant it. `NA` is then a class, and U+FFFD a character. */
  isLiteral?: boolean;
  /** Adds to `spellings` the classes that have been stored since it was last called. */
  catchUp?(spellings: Spellings): void;
}

const wordsOf = (words: readonly unknown[] = []): Set<string> => new Set(words.map((word) => className(String(word))));

/** Reads labels, predictions and other names. The `field` that each method takes is for its errors. */
export class ClassCells {
  private readonly spellings: Spellings;
  private readonly declared: ReadonlySet<string>;
  private readonly missing: ReadonlySet<string>;
  private readonly ignored: ReadonlySet<string>;

  constructor(
    private readonly options: ValueOptions,
    private readonly dialect: ClassDialect = {},
  ) {
    const { classes = [], positive, negative, other } = options;
    this.spellings = new Spellings([...classes, positive, negative, other]);
    this.declared = new Set(classes.map(String));
    this.missing = wordsOf(options.missing);
    this.ignored = wordsOf(options.ignore);
  }

  /** An id, or the name of a slice. An empty cell is "". */
  text(field: string, cell: unknown): string {
    const text = cell === null || cell === undefined ? "" : textOfCell(field, cell, this.dialect.decimal ?? ".");
    if (!this.dialect.isLiteral && text.includes("\ufffd")) {
      const problem = "is not UTF-8. Name the file's encoding with the encoding option, such as windows-1252.";
      throw new InvalidEventError(field, text, problem);
    }
    // Even an empty set would work out the hash of every id.
    return this.missing.size > 0 && this.missing.has(text) ? "" : text;
  }

  /** One class; undefined for an empty cell. A spelling that is declared or stored wins. */
  name(field: string, cell: unknown): string | undefined {
    const { spellings, dialect } = this;
    dialect.catchUp?.(spellings);
    if (typeof cell === "string" && spellings.has(cell) && !this.missing.has(cell)) return cell;
    const text = this.text(field, cell);
    if (text === "") return undefined;
    const known = spellings.find(text);
    if (known !== undefined || !this.isMissingWord(text) || dialect.isLiteral) return known ?? text;
    const unlabelled = field === "label" ? " To leave such rows out, name it with the ignore option." : "";
    const problem = `stands for a missing value. If it is a class, name it with the notMissing option.${unlabelled}`;
    throw new InvalidEventError(field, text, problem);
  }

  /** The class that a key of `scores` names. */
  key(name: string): string {
    const { spellings } = this;
    this.dialect.catchUp?.(spellings);
    if (spellings.has(name)) return name;
    const usual = className(name);
    return spellings.find(usual) ?? usual;
  }

  /** A label: a list where the options or the cell say so. An empty cell is undefined, or the empty list. */
  label(field: string, cell: unknown): string | string[] | undefined {
    return this.classesIn(field, cell, (item) => this.name(field, item));
  }

  /** The same for a prediction, which may be `other`. */
  prediction(field: string, cell: unknown): string | string[] | undefined {
    const { other, lists } = this.options;
    if (other === undefined || cell === undefined) return this.label(field, cell);
    const declaredOrOther = (item: unknown): string | undefined => {
      const name = unlessRefused(() => this.name(field, item) ?? "");
      if (name === "" && lists) return undefined;
      return name !== undefined && this.declared.has(name) ? name : other;
    };
    return lists
      ? (unlessRefused(() => this.classesIn(field, cell, declaredOrOther)) ?? [other])
      : declaredOrOther(cell);
  }

  /** Whether a cell leaves its row out. */
  isIgnored(field: ClassField, cell: unknown): boolean {
    if (!Array.isArray(cell)) {
      const text = this.textOrNothing(field, cell);
      if (text && this.ignored.has(text)) return true;
      if (text !== undefined && this.meansEmpty(text)) return field === "label" && this.ignored.has("");
      if (!this.options.lists) return false;
    }
    const items = unlessRefused(() => itemsOf(field, cell, this.options.listSeparator)) ?? [];
    return items.map((item) => this.textOrNothing(field, item)).some((text) => text && this.ignored.has(text));
  }

  private textOrNothing(field: string, cell: unknown): string | undefined {
    return unlessRefused(() => textOfCell(field, cell ?? "", this.dialect.decimal ?? "."));
  }

  private meansEmpty(text: string): boolean {
    return text === "" || this.missing.has(text) || (this.isMissingWord(text) && !this.spellings.find(text));
  }

  private isMissingWord(text: string): boolean {
    return isMissing(text) && !this.options.notMissing?.includes(text);
  }

  private classesIn(
    field: string,
    cell: unknown,
    read: (item: unknown) => string | undefined,
  ): string | string[] | undefined {
    if (cell === null || cell === undefined) return undefined;
    if (!this.options.lists && !Array.isArray(cell)) return read(cell);
    return itemsOf(field, cell, this.options.listSeparator).flatMap((item) => read(item) ?? []);
  }
}
