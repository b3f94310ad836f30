/** A run sends its own report within a second, so an older one belongs to a run that was reset. */
const KEPT_MS = 2000;

interface Pooled<Report> {
  report: Report;
  at: number;
  /** Another run takes it along at most once, or a slow shard would be sent it again with every call. */
  stage: 'waiting' | 'taken' | 'delivered';
}

/**
 * Batches the reports that one isolate's runs send to one shard. A run leaves its report here, and the next call of
 * any run carries it. Runs never wait for each other, so one that is reset blocks no other.
 */
export class ReportPool<Report> {
  readonly #pooled = new Map<string, Pooled<Report>>();

  /** Call it only after the run's writes are durable: another run may send it, and that run does not wait for them. */
  leave(runId: string, report: Report): void {
    this.#pooled.set(runId, { report, at: Date.now(), stage: 'waiting' });
  }

  async send(runId: string, report: Report, call: (reports: Report[]) => Promise<void>): Promise<void> {
    const own = this.#pooled.get(runId);
    this.#pooled.delete(runId);
    if (own?.stage === 'delivered' && own.report === report) return;
    const oldest = Date.now() - KEPT_MS;
    for (const [id, { at }] of this.#pooled) if (at < oldest) this.#pooled.delete(id);
    const others = [...this.#pooled.values()].filter(({ stage }) => stage === 'waiting');
    for (const other of others) other.stage = 'taken';
    await call([report, ...others.map((other) => other.report)]);
    for (const other of others) other.stage = 'delivered';
  }
}

/** Gives each shard's pool. */
export function reportPools<Report>(): (shard: string | number) => ReportPool<Report> {
  const pools = new Map<string | number, ReportPool<Report>>();
  return (shard) => {
    const pool = pools.get(shard) ?? new ReportPool();
    pools.set(shard, pool);
    return pool;
  };
}

/** A write that fails resets the object, and then `action` is never called. */
export const onceDurable = (storage: DurableObjectStorage, action: () => void): void =>
  void storage.sync().then(action, () => {});
