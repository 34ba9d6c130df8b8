/** Lets the jobs that wait for a lock run, and then takes the lock again. */
export type YieldLock = () => Promise<void>;

/** Runs jobs one at a time, in the order that they came. */
export class Lock {
  private last = Promise.resolve();

  async run<T>(job: (yieldLock: YieldLock) => T | Promise<T>): Promise<T> {
    let release = await this.acquire();
    try {
      return await job(async () => {
        release();
        release = await this.acquire();
      });
    } finally {
      release();
    }
  }

  private acquire(): Promise<() => void> {
    const previous = this.last;
    return new Promise((acquired) => {
      this.last = new Promise((release) => previous.then(() => acquired(release)));
    });
  }
}
