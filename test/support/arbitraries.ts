import fc from "fast-check";

export const probability = fc.oneof(
  fc.integer({ min: 0, max: 10 }).map((n) => n / 10),
  fc.double({ min: 0, max: 1, noNaN: true }),
  fc.integer({ min: 0, max: 2 ** 30 }).map((n) => n / 2 ** 30),
);
export const anyScore = fc.oneof(probability, fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constant(-0));
export const wholeWeight = fc.option(fc.integer({ min: 0, max: 5 }), { nil: undefined });
export const anyWeight = fc.option(
  fc.integer({ min: 0, max: 700 }).map((n) => n / 70),
  { nil: undefined },
);
export const NAMES = ["a", "b", "__proto__", "007", "7"];
export const many = (item, maxLength = 120) => fc.array(item, { maxLength, size: "max" });

const bit = fc.constantFrom(0, 1);
const name = fc.constantFrom(...NAMES);
const scores = fc
  .tuple(...NAMES.map(() => probability))
  .map((values) => Object.fromEntries(NAMES.map((key, k) => [key, values[k]])));

export const binaryEvent = (weight, score = probability) =>
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ label: bit, score, weight }) },
    fc.record({ label: bit, prediction: bit, score, weight }),
    fc.record({ label: bit, prediction: bit, weight }),
  );

export const multiclassEvent = (weight) =>
  fc.oneof(
    fc.record({ label: name, scores, weight }),
    fc.record({ label: name, prediction: name, score: probability, weight }),
    fc.record({ label: name, prediction: name, weight }),
  );

export const multilabelEvent = (weight) =>
  fc.oneof(
    fc.record({ label: fc.subarray(NAMES), scores, weight }),
    fc.record({ label: fc.subarray(NAMES), prediction: fc.subarray(NAMES), weight }),
  );

/** An event with scores for only some classes, of which one is above 0. */
export const sparse = (event) =>
  fc.tuple(event, fc.subarray(NAMES), name).map(([{ scores: all, ...rest }, kept, sure]) => ({
    ...rest,
    ...(all && { scores: Object.fromEntries([...kept.map((key) => [key, all[key]]), [sure, 0.25]]) }),
  }));

/** An event whose prediction, if it has one, may be none of the classes. */
export const withJunk = (event) =>
  fc.tuple(event, fc.option(fc.string(), { freq: 2 })).map(([fields, junk]) => {
    if (junk === null || fields.prediction === undefined) return fields;
    return { ...fields, prediction: Array.isArray(fields.prediction) ? [...fields.prediction, junk] : junk };
  });

export const withSlice = (event) =>
  fc.tuple(event, fc.option(name, { nil: undefined })).map(([fields, region]) => ({ ...fields, region }));
