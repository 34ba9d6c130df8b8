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

/** The histogram's known limit: nine scores in ten crowd together while the rest are spread wide. */
export const CROWDED = { rate: 0.5, score: (z, random) => (random() < 0.9 ? 0.3 + z * 1e-7 : sigmoid(3 * z - 2)) };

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
