// `JSON.parse` cannot be interrupted, and takes seconds over millions of tiny arrays. A scan finds those first.

import { Refusal } from "../refusal.js";

/** The most events in one request. */
export const MAX_RECORDS = 500_000;
/** Text up to this long is parsed quickly, whatever it holds. */
const SHORT = 2 ** 20;
const MAX_DEPTH = 100;
/** Past `count` arrays and objects, there must be so many characters for each. Records and snapshots have more. */
const DENSEST = { count: 1_000_000, characters: 8 };

const [QUOTE, BACKSLASH, COMMA, OPEN, CLOSE, NEWLINE] = [...'"\\,{}\n'].map((character) => character.charCodeAt(0));

export const tooManyRecords = (): Refusal =>
  new Refusal("too-large", `A request may hold ${MAX_RECORDS} records at most.`);

/** JSON Lines start afresh at each line that opens an object, so that one which is cut short spoils no other. */
function scan(text: string, isLinewise: boolean): { deepest: number; containers: number; items: number } {
  let [depth, deepest, containers, items, isQuoted] = [0, 0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === NEWLINE && text.charCodeAt(at + 1) === OPEN && isLinewise) [depth, isQuoted] = [0, false];
    else if (code === QUOTE) isQuoted = !isQuoted;
    else if (isQuoted) at += code === BACKSLASH ? 1 : 0;
    // A square bracket differs from a curly one in that one bit.
    else if ((code | 32) === OPEN) {
      containers++;
      deepest = Math.max(deepest, ++depth);
    } else if ((code | 32) === CLOSE) depth--;
    else if (code === COMMA && depth === 1) items++;
  }
  return { deepest, containers, items };
}

/** Throws for long text that would be slow to parse, and can hold neither records nor a snapshot. */
export function checkShape(text: string): void {
  if (text.length <= SHORT) return;
  const refuse = (problem: string): never => {
    throw new Refusal("bad-request", `The JSON ${problem}. Send an array of objects, or one object a line.`);
  };
  if (/^\s*\[\s*[^{\s\]]/.test(text)) refuse("is an array that does not start with an object");
  const isArray = /^\s*\[/.test(text);
  const { deepest, containers, items } = scan(text, !isArray);
  if (isArray && items > MAX_RECORDS) throw tooManyRecords();
  if (deepest > MAX_DEPTH) refuse(`is nested more than ${MAX_DEPTH} deep`);
  if (containers > Math.max(DENSEST.count, text.length / DENSEST.characters))
    refuse(`holds ${containers} arrays and objects, and little else`);
}
