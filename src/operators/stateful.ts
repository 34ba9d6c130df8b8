import { Observable, type Observer, type OperatorFunction, type Subscriber, Subscription } from "rxjs";

/** What one subscription does with its source. */
export interface Handlers<In> {
  next(value: In): void;
  complete?(): void;
}

/**
 * RxJS takes an observer that is also a subscription as it is. So a synchronous source sees it close, and an event
 * costs one call, where `subscribe` or an operator would add several.
 */
class Sink<In, Out> extends Subscription implements Observer<In> {
  private stopped = false;

  constructor(
    private readonly handlers: Handlers<In>,
    private readonly out: Subscriber<Out>,
  ) {
    super();
    out.add(this);
  }

  next(value: In): void {
    if (this.stopped || this.closed) return;
    try {
      this.handlers.next(value);
    } catch (error) {
      this.out.error(error);
    }
  }

  error(error: unknown): void {
    if (!this.stopped && !this.closed) this.out.error(error);
  }

  complete(): void {
    if (this.stopped || this.closed) return;
    this.stopped = true;
    try {
      this.handlers.complete?.();
      this.out.complete();
    } catch (error) {
      this.out.error(error);
    }
  }
}

/** An operator whose state `start` makes for each subscription. Whatever a handler throws errors the stream. */
export function stateful<In, Out>(start: (out: Subscriber<Out>) => Handlers<In>): OperatorFunction<In, Out> {
  return (source) => new Observable<Out>((out) => source.subscribe(new Sink(start(out), out)));
}

/** Emits each item, and stops drawing them once nobody listens. */
export function emitAll<Item, Out>(out: Subscriber<Out>, items: Iterable<Item>, present: (item: Item) => Out): void {
  for (const item of items) {
    out.next(present(item));
    if (out.closed) return;
  }
}
