let state = 1;

/** Seeded, so that the examples print the same each time. */
export function random(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}

/** One outcome of a simulated classifier. The higher its `skill`, the further apart its classes' scores. */
export function simulate(skill = 3): { label: number; score: number } {
  const label = random() < 0.3 ? 1 : 0;
  const noise = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  return { label, score: 1 / (1 + Math.exp(4 - 2.7 * (noise + skill * label))) };
}
