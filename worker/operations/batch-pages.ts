import type { BatchItem } from '../../durable-objects/registry/batches.ts';
import { findBatch, storeBatch } from '../../durable-objects/registry/client.ts';
import { rethrowWith } from '../../engine/base/errors/lost-reply.ts';
import { jsonBytes } from '../../engine/base/json.ts';
import { LIMITS } from '../../engine/base/limits.ts';
import type { Phase } from '../../engine/run/log/seal.ts';
import { takeWithin } from '../../engine/views/reply/budget.ts';
import type { CallContext } from './operation.ts';
import { badCursor } from './paging.ts';

/** The rest of the reply is for its warnings and cursor. */
export const PAGE_BYTES = LIMITS.toolReplyBytes - 2000;

type Started = { index: number; run_id: string; deduped: boolean; run_phase?: Phase; next_actions: object[] };
type Failed = { index: number; error_code?: string; error?: string; may_have_started?: true };
type Entry = Started | Failed;

function briefly(entry: Entry): BatchItem {
  if (!('run_id' in entry)) {
    const { index, error_code, may_have_started } = entry;
    return { index, error_code, may_have_started };
  }
  const { index, run_id, deduped, run_phase, next_actions } = entry;
  return { index, run_id, deduped, run_phase, has_actions: next_actions.length > 0 };
}

function entryOf(item: BatchItem): Entry {
  if (!('run_id' in item)) return item;
  const { has_actions, ...run } = item;
  const instruction = { tool: 'get_run_state', call_with: { run_id: run.run_id } };
  return { ...run, next_actions: has_actions ? [{ instruction }] : [] };
}

const leading = (items: BatchItem[]) =>
  takeWithin(items.map(entryOf), PAGE_BYTES, (entry) => jsonBytes(entry) + 1);

const page = (entries: Entry[], next_cursor?: string) => ({
  started: entries.filter((entry) => 'run_id' in entry),
  failed: entries.filter((entry): entry is Failed => !('run_id' in entry)),
  next_cursor,
});

/** Lists as many items as fit in brief, and then gives the leading ones in full. Failures should come first. */
export async function firstPage({ env, caller }: CallContext, workflowId: string, all: Entry[]) {
  const items = all.map(briefly);
  const entries = leading(items);
  let room = PAGE_BYTES - jsonBytes(entries);
  for (const [index, full] of all.slice(0, entries.length).entries()) {
    room -= jsonBytes(full) - jsonBytes(entries[index]);
    if (room < 0) break;
    entries[index] = full;
  }
  if (entries.length === all.length) return page(entries);
  const id = await storeBatch(env, { by: caller.identity.by, workflowId, items }).catch(
    rethrowWith({ effect: 'Runs have started, but cannot be listed here.' }),
  );
  return page(entries, `${id}/${entries.length}`);
}

export async function laterPage({ env, caller }: CallContext, workflowId: string, cursor: string) {
  const [, id, from] = /^(\d{1,15}-[0-9a-f]{8})\/(\d{1,4})$/.exec(cursor) ?? [];
  const batch = id === undefined ? undefined : await findBatch(env, id);
  if (batch?.by !== caller.identity.by || batch.workflowId !== workflowId) throw badCursor('start_run_batch');
  const entries = leading(batch.items.slice(Number(from)));
  const end = Number(from) + entries.length;
  return page(entries, end < batch.items.length ? `${id}/${end}` : undefined);
}
