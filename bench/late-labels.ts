// Simulated predictions over 90 days in 200 slices and of 5,000 merchants, of which a third are labelled 2 to 45 days late.

export const DAY = 86_400_000;
export const DAYS = 90;
export const SLICES = 200;
const MERCHANTS = 5000;
const BATCH = 1000;

/** A number in [0, 1) that depends on these two alone, so that no prediction has to be remembered. */
function draw(index, salt) {
  let hash = Math.imul(index + 1, 0x9e3779b1) ^ Math.imul(salt, 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 16), 0x7feb352d);
  hash = Math.imul(hash ^ (hash >>> 15), 0x846ca68b);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

const hex = (index, salt) => (2 ** 28 + Math.floor(draw(index, salt) * 2 ** 28)).toString(16).slice(1);
/** 28 hex digits in no order. */
const idOf = (index) => hex(index, 1) + hex(index, 2) + hex(index, 3) + hex(index, 4);
export const labelOf = (index) => +(draw(index, 5) < 0.1);
export const isLabelled = (index) => index % 3 === 0;

export function predictionOf(index, count, end) {
  return {
    id: idOf(index),
    time: Math.floor(end - DAYS * DAY * (1 - index / count)),
    score: draw(index, 6) ** (labelOf(index) ? 0.4 : 3),
    country: `c${Math.floor(draw(index, 7) * SLICES)}`,
    merchant: `m${Math.floor(draw(index, 9) * MERCHANTS)}`,
  };
}

/** Batches of `{ route, records }` in the order that they would come. Labels due after `end` come last. */
export function* batches(count, end) {
  const perDay = count / DAYS / BATCH;
  const due = new Map();
  let labels = [];
  for (let turn = 0; turn < count / BATCH || due.size > 0; turn++) {
    const indexes = Array.from(
      { length: Math.max(0, Math.min(BATCH, count - turn * BATCH)) },
      (_, k) => turn * BATCH + k,
    );
    if (indexes.length > 0) yield { route: "events", records: indexes.map((index) => predictionOf(index, count, end)) };
    for (const index of indexes.filter(isLabelled)) {
      const when = turn + Math.ceil((2 + 43 * draw(index, 8)) * perDay);
      if (!due.get(when)?.push(index)) due.set(when, [index]);
    }
    labels.push(...(due.get(turn) ?? []).map((index) => ({ id: idOf(index), label: labelOf(index) })));
    due.delete(turn);
    if (labels.length < BATCH && due.size > 0) continue;
    yield { route: "labels", records: labels };
    labels = [];
  }
}
