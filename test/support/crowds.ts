import fc from "fast-check";
import { seeded } from "./simulate.js";

const crowd = fc.record({
  centre: fc.constantFrom(-3, 0, 0.3, 0.3001, 0.5, 0.99, 1, 7e200),
  width: fc.constantFrom(0, 1e-15, 1e-9, 1e-4, 1),
  /** How many different scores it has. */
  steps: fc.constantFrom(3, 1e6),
});

/** Up to some hundreds of weighted events in a few crowds, which may come one after another. */
export const crowdedEvents = fc
  .record({
    crowds: fc.array(crowd, { minLength: 1, maxLength: 3 }),
    length: fc.constantFrom(3, 40, 300, 700),
    weights: fc.constantFrom([1], [1], [0, 0.1, 1, 2.5], [1e-6, 1, 1e4]),
    order: fc.constantFrom("none", "score", "label"),
    seed: fc.nat(),
  })
  .map(({ crowds, length, weights, order, seed }) => {
    const random = seeded(seed);
    const any = (list) => list[Math.floor(random() * list.length)];
    const all = Array.from({ length }, () => {
      const { centre, width, steps } = random() < 0.2 ? { centre: 0.5, width: 1, steps: 1e6 } : any(crowds);
      const place = Math.floor(random() * steps) / steps;
      return { label: +(random() < place), score: centre + width * (place - 0.5), weight: any(weights) };
    });
    return order === "none" ? all : all.sort((a, b) => a[order] - b[order]);
  });
