import { sha256 } from '../../engine/base/hash.ts';
import type { Env } from '../base/env.ts';
import { reportPools } from '../base/report-pool.ts';
import { callObject, type Stub } from '../base/rpc.ts';
import type { Claim } from './dispenser.ts';
import type { TaskQueue } from './task-queue.ts';
import type { Ticket } from './tickets.ts';

/** Part of the storage format: with another number, a run's reports would go to a second shard. */
const SHARDS = 4;

const ALL_SHARDS = Array.from({ length: SHARDS }, (_, shard) => shard);

const shardOf = (workflowId: string): number => Number.parseInt(sha256(workflowId).slice(-2), 16) % SHARDS;

/** A run that had a task waiting when its shard last heard from it. */
export type Lead = { runId: string; shard: number };

const askShard = <Result>(env: Env, shard: number, call: (queue: Stub<TaskQueue>) => Promise<Result>) =>
  callObject(env.TASK_QUEUES, `queue-${shard}`, call);

const poolOf = reportPools<Ticket>();

export const leaveTicket = (ticket: Ticket): void =>
  poolOf(shardOf(ticket.workflowId)).leave(ticket.runId, ticket);

export function enqueue(env: Env, ticket: Ticket): Promise<void> {
  const shard = shardOf(ticket.workflowId);
  return poolOf(shard).send(ticket.runId, ticket, (tickets) =>
    askShard(env, shard, (queue) => queue.report(tickets)),
  );
}

export const dropLead = (env: Env, { runId, shard }: Lead): Promise<void> =>
  askShard(env, shard, (queue) => queue.drop(runId));

export const withdrawClaim = (env: Env, { shard }: Lead, claimId: string): Promise<void> =>
  askShard(env, shard, (queue) => queue.withdraw(claimId));

export const waitingByWorkflow = async (env: Env): Promise<{ workflowId: string; tasks: number }[]> =>
  (await Promise.all(ALL_SHARDS.map((shard) => askShard(env, shard, (queue) => queue.waiting())))).flat();

/** The run whose turn it is, waiting up to `waitMs` for one. */
export async function nextLead(env: Env, claim: Claim, waitMs: number): Promise<Lead | undefined> {
  const shards = claim.workflows ? [...new Set(claim.workflows.map(shardOf))] : ALL_SHARDS;
  async function take(shard: number, ms: number): Promise<Lead | undefined> {
    const runId = await askShard(env, shard, (queue) => queue.take(claim, ms));
    return runId === undefined ? undefined : { runId, shard };
  }

  for (const shard of shards.length > 1 ? await shardsWithWork(env, shards, claim) : []) {
    const lead = await take(shard, 0);
    if (lead) return lead;
  }
  if (shards.length === 0 || (shards.length > 1 && waitMs <= 0)) return undefined;
  const lead = await Promise.race(shards.map((shard) => take(shard, waitMs)));
  // What is not withdrawn lapses by itself.
  for (const shard of shards)
    if (shards.length > 1 && shard !== lead?.shard)
      askShard(env, shard, (queue) => queue.withdraw(claim.id)).catch(() => {});
  return lead;
}

/** In the order that they should be served. */
async function shardsWithWork(env: Env, shards: number[], claim: Claim): Promise<number[]> {
  const peek = async (shard: number) => {
    const rank = await askShard(env, shard, (queue) => queue.peek(claim));
    return rank === undefined ? [] : [{ shard, rank }];
  };
  const ranked = (await Promise.all(shards.map(peek))).flat();
  return ranked.sort((a, b) => a.rank - b.rank).map(({ shard }) => shard);
}
