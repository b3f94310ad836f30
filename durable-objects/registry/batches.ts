import { DAY_MS } from '../../engine/base/time.ts';
import type { Phase } from '../../engine/run/log/seal.ts';

/** What became of one item of a batch. It holds none of the item's data, so a purge need not look for it. */
export type BatchItem = { index: number } & (
  | { error_code?: string; may_have_started?: true }
  | { run_id: string; deduped: boolean; run_phase?: Phase; has_actions: boolean }
);

export interface KeptBatch {
  /** Who started it, and so may read it. */
  by: string;
  workflowId: string;
  items: BatchItem[];
}

const PREFIX = 'batch:';

/** Keeps the later pages of a batch's reply for at least a day. Ids begin with the time, so they sort by age. */
export function keepBatch(kv: SyncKvStorage, batch: KeptBatch, now: number): string {
  for (const [key] of [...kv.list({ start: PREFIX, end: `${PREFIX}${now - DAY_MS}`, limit: 10 })])
    kv.delete(key);
  const id = `${now}-${crypto.randomUUID().slice(0, 8)}`;
  kv.put(PREFIX + id, batch);
  return id;
}

export const keptBatch = (kv: SyncKvStorage, id: string) => kv.get<KeptBatch>(PREFIX + id);
