import { DurableObject } from 'cloudflare:workers';
import { DAY_MS, isoTime } from '../../engine/base/time.ts';
import type { HookRefusal } from '../../engine/definition/trigger/refusal.ts';
import type { Env } from '../base/env.ts';
import type { Stub } from '../base/rpc.ts';
import { callObject } from '../base/rpc.ts';
import { openStore } from '../base/store-format.ts';

export const DELIVERIES_KEPT = 100;

/** Part of the storage format: with fewer, some deliveries would go unlisted. */
const SHARDS = 16;

const MIGRATIONS = [
  `CREATE TABLE deliveries (
     workflow_id TEXT, slot INTEGER, position INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (workflow_id, slot)
   ) WITHOUT ROWID`,
  `CREATE TABLE refusals (
     workflow_id TEXT, reason TEXT, cause TEXT NOT NULL, count INTEGER NOT NULL, first_at TEXT NOT NULL,
     last_at TEXT NOT NULL, PRIMARY KEY (workflow_id, reason)
   ) WITHOUT ROWID`,
];

/** A count is dropped once nothing has been added to it for this long. */
const REFUSAL_DAYS = 7;

export type RefusalCount = Pick<HookRefusal, 'cause' | 'reason'> & {
  count: number;
  first_at: string;
  last_at: string;
};

export interface Delivery {
  status: 'accepted' | 'deduplicated' | 'ignored' | 'rejected';
  reason?: string;
  run_id?: string;
  /** What `dedup` found. */
  event_id?: string;
  /** Absent for the trigger's. */
  event?: string;
}

/** `order` tells apart what one isolate logs within a millisecond. */
type Entry = Delivery & { time: number; order: number };

/** One shard of the log of recent webhooks. Each workflow has a ring buffer of rows, so a delivery writes one row. */
export class DeliveryLog extends DurableObject<unknown> {
  readonly #sql = openStore(this.ctx.storage, MIGRATIONS);
  readonly #positions = new Map<string, number>();

  add(workflowId: string, entry: Entry): void {
    const position = (this.#positions.get(workflowId) ?? this.#storedPosition(workflowId)) + 1;
    this.#positions.set(workflowId, position);
    const row = [workflowId, position % DELIVERIES_KEPT, position, JSON.stringify(entry)];
    this.#sql.exec('REPLACE INTO deliveries VALUES (?, ?, ?, ?)', ...row);
  }

  entries(workflowId: string): Entry[] {
    return this.#sql
      .exec<{ entry: string }>('SELECT entry FROM deliveries WHERE workflow_id = ?', workflowId)
      .toArray()
      .map(({ entry }) => JSON.parse(entry));
  }

  addRefusals(workflowId: string, counts: RefusalCount[]): void {
    this.#dropOldRefusals(workflowId);
    for (const { reason, cause, count, first_at, last_at } of counts) {
      this.#sql.exec(
        `INSERT INTO refusals VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET count = count + excluded.count, last_at = max(last_at, excluded.last_at)`,
        ...[workflowId, reason, cause, count, first_at, last_at],
      );
    }
  }

  refusals(workflowId: string): RefusalCount[] {
    this.#dropOldRefusals(workflowId);
    const query =
      'SELECT cause, reason, count, first_at, last_at FROM refusals WHERE workflow_id = ? ORDER BY last_at DESC';
    return this.#sql.exec<RefusalCount>(query, workflowId).toArray();
  }

  #dropOldRefusals(workflowId: string): void {
    const oldest = isoTime(Date.now() - REFUSAL_DAYS * DAY_MS);
    this.#sql.exec('DELETE FROM refusals WHERE workflow_id = ? AND last_at < ?', workflowId, oldest);
  }

  #storedPosition(workflowId: string): number {
    const query = 'SELECT ifnull(max(position), 0) AS position FROM deliveries WHERE workflow_id = ?';
    return this.#sql.exec<{ position: number }>(query, workflowId).one().position;
  }
}

const shardName = (shard: number) => `deliveries-${shard}`;
let logged = 0;

/** Picks a random shard, to spread bursts. It never rejects: a failure to log must not fail the delivery. */
export async function logDelivery(env: Env, workflowId: string, delivery: Delivery): Promise<void> {
  const entry = { ...delivery, time: Date.now(), order: logged++ };
  const shard = shardName(Math.floor(Math.random() * SHARDS));
  await callObject(env.DELIVERY_LOGS, shard, (log: Stub<DeliveryLog>) => log.add(workflowId, entry), {
    repeatable: false,
  }).catch(() => console.error(`A delivery to workflow ${workflowId} is missing from its log.`));
}

/** Newest first. */
export async function latestDeliveries(env: Env, workflowId: string): Promise<(Delivery & { at: string })[]> {
  const shards = Array.from({ length: SHARDS }, (_, shard) =>
    callObject(env.DELIVERY_LOGS, shardName(shard), (log: Stub<DeliveryLog>) => log.entries(workflowId)),
  );
  return (await Promise.all(shards))
    .flat()
    .sort((a, b) => b.time - a.time || b.order - a.order)
    .slice(0, DELIVERIES_KEPT)
    .map(({ time, order: _, ...delivery }) => ({ at: new Date(time).toISOString(), ...delivery }));
}
