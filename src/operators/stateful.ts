import { filter, Observable, type OperatorFunction, type Subscriber, tap } from "rxjs";

/** What one subscription does with its source. */
export interface Handlers<In> {
  next(value: In): void;
  complete?(): void;
}

/** An operator whose state `start` makes for each subscription. Whatever a handler throws errors the stream. */
export function stateful<In, Out>(start: (out: Subscriber<Out>) => Handlers<In>): OperatorFunction<In, Out> {
  return (source) =>
    new Observable<Out>((out) => {
      const { next, complete } = start(out);
      const consume = (value: In): value is never => {
        next(value);
        return false;
      };
      // Subscribing `out` itself chains the subscriptions, so a synchronous source stops when `out` closes.
      return source.pipe(filter(consume), tap({ complete })).subscribe(out);
    });
}

/** Emits each item, and stops drawing them once nobody listens. */
export function emitAll<Item, Out>(out: Subscriber<Out>, items: Iterable<Item>, present: (item: Item) => Out): void {
  for (const item of items) {
    out.next(present(item));
    if (out.closed) return;
  }
}
