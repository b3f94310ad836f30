import { addTally, emptyTally, type Tally } from '../../engine/views/stats/tally.ts';
import type { RunReport, RunSummary } from '../../engine/views/summary.ts';
import type { Env } from '../base/env.ts';
import { reportPools } from '../base/report-pool.ts';
import { callObject, type Stub } from '../base/rpc.ts';
import type { ListedGate, Queue } from './gate-table.ts';
import type { GateQuery } from './inboxes.ts';
import { earliestFirst, latestFirst, type Position, type Row } from './page.ts';
import type { Answer, MetricsQuery, RunIndex } from './run-index.ts';
import type { RunQuery } from './run-lists.ts';
import type { Purge } from './run-table.ts';
import type { Search } from './search.ts';
import type { StatsQuery } from './stats.ts';

/** Part of the storage format: with another number, a run's reports would go to a second shard. */
const SHARDS = 8;

interface Page<Item> {
  items: Item[];
  /** Where the next page starts, if there is one. */
  next?: Position;
}

const shardName = (shard: number) => `index-${shard}`;

const shardOf = (runId: string) => shardName(Number.parseInt(runId.slice(-2), 16) % SHARDS);

const askShard = <Result>(env: Env, shard: string, call: (index: Stub<RunIndex>) => Promise<Result>) =>
  callObject(env.RUN_INDEX, shard, call);

const poolOf = reportPools<RunReport>();

export const leaveReport = (summary: RunReport): void =>
  poolOf(shardOf(summary.run_id)).leave(summary.run_id, summary);

export function reportRun(env: Env, summary: RunReport): Promise<void> {
  const shard = shardOf(summary.run_id);
  return poolOf(shard).send(summary.run_id, summary, (summaries) =>
    askShard(env, shard, (index) => index.report(summaries)),
  );
}

export const unlistRun = (env: Env, purge: Purge): Promise<void> =>
  askShard(env, shardOf(purge.runId), (index) => index.remove(purge));

const askShards = <Result>(env: Env, call: (index: Stub<RunIndex>) => Promise<Result>) =>
  Promise.all(Array.from({ length: SHARDS }, (_, shard) => askShard(env, shardName(shard), call)));

async function mergeShards<Found extends Row>(
  env: Env,
  limit: number,
  order: typeof earliestFirst,
  select: (index: Stub<RunIndex>, limit: number) => Promise<Found[]>,
): Promise<Page<Found>> {
  // The one row past the page tells whether another page follows.
  const wanted = limit + 1;
  const gather = async (each: number) => {
    const shards = await askShards(env, (index) => select(index, each));
    const merged = shards.flat().sort(order).slice(0, wanted);
    const mayHaveMore = (rows: Found[]) => rows.length === each && rows.every((row) => merged.includes(row));
    return { merged, isWhole: each >= wanted || !shards.some(mayHaveMore) };
  };
  // Runs are spread evenly, so asking each shard for twice its share of the page is nearly always enough.
  const likely = await gather(Math.min(wanted, Math.ceil((2 * wanted) / SHARDS) + 4));
  const rows = likely.isWhole ? likely.merged : (await gather(wanted)).merged;
  return { items: rows.slice(0, limit), next: rows.length > limit ? rows[limit - 1] : undefined };
}

/** Latest change first, or with a `search` latest start first. */
export async function pageOfRuns(
  env: Env,
  query: RunQuery,
  search?: Search,
): Promise<Page<{ summary: RunSummary; queues: Queue[] }> & { isWhole: boolean }> {
  let isWhole = true;
  const { items, next } = await mergeShards(env, query.limit, latestFirst, async (index, limit) => {
    if (!search) return index.runs({ ...query, limit });
    const answer = await index.search({ ...query, ...search, limit });
    isWhole &&= answer.isWhole;
    return answer.found;
  });
  const runs = items.map(({ summary, queues = [] }) => ({ summary: JSON.parse(summary), queues }));
  return { items: runs, next, isWhole };
}

export async function pageOfGates(env: Env, query: GateQuery): Promise<Page<ListedGate>> {
  const { items, next } = await mergeShards(env, query.limit, earliestFirst, (index, limit) =>
    index.gates({ ...query, limit }),
  );
  return { items: items.map((row) => JSON.parse(row.summary)), next };
}

/** Whether every run that 0.1.0 stored has been asked for a report. It has them asked, and waits a few seconds for that. */
export const isIndexWhole = async (env: Env): Promise<boolean> =>
  (await askShards(env, (index) => index.isWhole())).every(Boolean);

/** The shard follows from the end of an id, so each is asked. */
export const runsStartingWith = async (env: Env, start: string) =>
  (await askShards(env, (index) => index.idsStartingWith(start, 100))).flat();

async function sumShards(
  env: Env,
  call: (index: Stub<RunIndex>) => Promise<Answer<string>>,
): Promise<Answer<Tally>> {
  const answers = await askShards(env, call);
  return {
    found: answers.reduce((sum, { found }) => addTally(sum, JSON.parse(found)), emptyTally()),
    isWhole: answers.every(({ isWhole }) => isWhole),
  };
}

export const tallyOfRuns = (env: Env, query: StatsQuery) => sumShards(env, (index) => index.stats(query));

export const tallyByWorkflow = (env: Env, query: MetricsQuery) =>
  sumShards(env, (index) => index.metrics(query));
