// Seeded, simulated classifiers for tests and benchmarks.

/** Uniform numbers in [0, 1) with 53 random bits. */
export function seeded(seed) {
  let state = seed >>> 0;
  const word = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let z = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
    return (z ^ (z >>> 15)) >>> 0;
  };
  return () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53;
}

export const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
export const sigmoid = (x) => 1 / (1 + Math.exp(-x));

export function shuffled(items, random) {
  return items
    .map((item) => [random(), item])
    .sort((a, b) => a[0] - b[0])
    .map(([, item]) => item);
}

/** Each shape: the share of positives, and a score from a normal value that is 1.5 higher for positives. */
export const SHAPES = {
  spread: { rate: 0.4, score: (z) => sigmoid(1.5 * z - 1) },
  "fraud-like": { rate: 0.002, score: (z) => sigmoid(1.5 * z - 11) },
  saturated: { rate: 0.5, score: (z) => sigmoid(3 * z + 12) },
  logits: { rate: 0.3, score: (z) => 4 * z - 3 },
  narrow: { rate: 0.5, score: (z) => 0.5 + z / 1000 },
  "credit scores": { rate: 0.1, score: (z) => Math.round(Math.min(850, Math.max(300, 560 + 70 * z))) },
};

const wide = (z) => sigmoid(3 * z - 2);
/** So much of the scores is in a crowd, and the rest are spread wide. */
const withCrowd = (share, crowd, rate = 0.5) => ({
  rate,
  score: (z, random) => (random() < share ? crowd(z, random) : wide(z)),
});
const oneOf = (count, random) => Math.floor(random() * count);

export const CROWDED = withCrowd(0.9, (z) => 0.3 + z * 1e-7);

/** Shapes that put much of their weight in a few of the histogram's bins. */
export const HARD_SHAPES = {
  clipped: { rate: 0.3, score: (z) => Math.min(0.99, Math.max(0.01, sigmoid(4 * z - 5))) },
  "a default score": withCrowd(0.6, () => 0.1234),
  "heavy ties": withCrowd(0.8, (z) => Math.round(20 * wide(z)) / 21),
  "far strays": { rate: 0.4, score: (z, random) => (random() < 0.02 ? 10 ** (-300 * random()) : wide(z)) },
  crowded: CROWDED,
  "half crowded, rare positives": withCrowd(0.5, (z) => 0.7 + z * 1e-6, 0.02),
  "several crowds": withCrowd(0.8, (z, random) => {
    const k = oneOf(8, random);
    return 0.11 * (k + 1) + z * 10 ** (-5 - k);
  }),
  "crowds within crowds": withCrowd(0.9, (z, random) => 0.3 + z * 1e-3 ** (2 + oneOf(3, random))),
};

export function columns(length, shape = SHAPES.spread, seed = 1) {
  const random = seeded(seed);
  const label = new Uint8Array(length);
  const score = new Float64Array(length);
  for (let i = 0; i < length; i++) {
    label[i] = +(random() < shape.rate);
    score[i] = shape.score(normal(random) + 1.5 * label[i], random);
  }
  return { label, score };
}

export function events(length, shape = SHAPES.spread, seed = 1) {
  const { label, score } = columns(length, shape, seed);
  return Array.from(label, (value, i) => ({ label: value, score: score[i] }));
}
