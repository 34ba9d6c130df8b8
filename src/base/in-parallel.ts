/** Does some work for each item, a few at a time. After a failure no more starts, and it throws once the rest has ended. */
export async function inParallel<Item>(
  items: Iterable<Item>,
  most: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const waiting = [...items];
  const lane = async (): Promise<void> => {
    try {
      while (waiting.length > 0) await work(waiting.shift() as Item);
    } catch (error) {
      waiting.length = 0;
      throw error;
    }
  };
  for (const result of await Promise.allSettled(Array.from({ length: most }, lane)))
    if (result.status === "rejected") throw result.reason;
}
