/** Subscribes, and keeps what happens. */
export function watch(stream) {
  const seen = { values: [], done: false, error: undefined };
  seen.subscription = stream.subscribe({
    next: (value) => seen.values.push(value),
    error: (error) => Object.assign(seen, { error }),
    complete: () => Object.assign(seen, { done: true }),
  });
  return seen;
}
