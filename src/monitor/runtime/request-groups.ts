/** A group takes no more than this. A larger request gains nothing by sharing its sync, and is a group of its own. */
const MAX_GROUP = { requests: 256, bytes: 2 ** 16 };

interface Group<Request, Result> {
  requests: Request[];
  bytes: number;
  results: Promise<PromiseSettledResult<Result>[]>;
}

/** Gathers the requests that come while a model is busy, so that they are committed together. */
export class RequestGroups<Request, Result> {
  private open: Group<Request, Result> | undefined;

  /** `commit` calls `take` once it has the model, and not at once. No request joins the group after that. */
  constructor(private readonly commit: (take: () => Request[]) => Promise<PromiseSettledResult<Result>[]>) {}

  async add(request: Request, bytes: number): Promise<Result> {
    const { open } = this;
    const hasRoom = open && open.requests.length < MAX_GROUP.requests && open.bytes + bytes <= MAX_GROUP.bytes;
    const group = hasRoom ? open : this.start();
    const place = group.requests.push(request) - 1;
    group.bytes += bytes;
    return outcomeOf((await group.results)[place]);
  }

  private start(): Group<Request, Result> {
    const requests: Request[] = [];
    const take = (): Request[] => {
      if (this.open?.requests === requests) this.open = undefined;
      return requests;
    };
    this.open = { requests, bytes: 0, results: this.commit(take).finally(take) };
    return this.open;
  }
}

/** The value of a promise that has settled, or its error thrown. */
export function outcomeOf<T>(result: PromiseSettledResult<T>): T {
  if (result.status === "rejected") throw result.reason;
  return result.value;
}
