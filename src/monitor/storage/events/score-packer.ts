import { recordOf } from "../../../base/record.js";
import type { Output } from "./records.js";

type Scores = Output["scores"];

/** An event's scores as they are stored: the object itself, or text that `ScorePacker` has made. */
export type StoredScores = Scores | string;

/** Fewer scores than this stay as they are. */
const MANY = 16;
/** The most lists of classes that are numbered. Sparse scores would have no end of them. */
const MAX_LISTS = 8;

const isSameList = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((name, k) => name === b[k]);

/**
 * Stores many scores as the number of their list of classes, the bytes in each, and those bytes in base64. That is a
 * fifth of their JSON if they came from a network as float32, and loses no digit if they did not.
 */
export class ScorePacker {
  /** Both the log and the index of ids store each event's. */
  private last: { scores: Scores; stored: StoredScores } = { scores: undefined, stored: undefined };

  /** `lists` is its part of the model's state, and it keeps that up to date. */
  constructor(readonly lists: string[][] = []) {}

  pack(scores: Scores): StoredScores {
    if (scores !== this.last.scores) this.last = { scores, stored: scores && (this.textOf(scores) ?? scores) };
    return this.last.stored;
  }

  unpack(stored: StoredScores): Scores {
    if (typeof stored !== "string") return stored;
    const [list, width, text] = stored.split(" ");
    const { buffer } = new Uint8Array(Buffer.from(text, "base64"));
    const values = width === "4" ? new Float32Array(buffer) : new Float64Array(buffer);
    const scores = recordOf(this.lists[Number(list)].map((name, k) => [name, values[k]]));
    this.last = { scores, stored };
    return scores;
  }

  private textOf(scores: Record<string, number>): string | undefined {
    const { lists } = this;
    const names = Object.keys(scores);
    if (names.length < MANY) return undefined;
    let list = lists.findIndex((each) => isSameList(each, names));
    if (list < 0 && lists.length < MAX_LISTS) list = lists.push(names) - 1;
    if (list < 0) return undefined;
    const numbers = names.map((name) => scores[name]);
    const values = new (numbers.every((each) => Math.fround(each) === each) ? Float32Array : Float64Array)(numbers);
    return `${list} ${values.BYTES_PER_ELEMENT} ${Buffer.from(values.buffer).toString("base64")}`;
  }
}
