import { DurableObject } from 'cloudflare:workers';
import { systemClock } from '../base/clock.ts';
import type { Env } from '../base/env.ts';
import { openStore } from '../base/store-format.ts';
import { isIndexWhole } from '../run-index/client.ts';
import { type Claim, Dispenser } from './dispenser.ts';
import { storedTickets, TICKETS_TABLE, type Ticket } from './tickets.ts';

/** One shard of the queue: the runs of some workflows that have tasks waiting for an agent. */
export class TaskQueue extends DurableObject<Env> {
  readonly #sql = openStore(this.ctx.storage, [TICKETS_TABLE]);
  readonly #dispenser = new Dispenser(storedTickets(this.#sql), systemClock);
  #hasOldRuns = this.ctx.storage.kv.get<boolean>('hasOldRuns');

  report(tickets: Ticket[]): void {
    for (const ticket of tickets) this.#dispenser.report(ticket);
  }

  drop(runId: string): void {
    this.#dispenser.drop(runId);
  }

  async peek(claim: Claim): Promise<number | undefined> {
    if (!this.#hasOldRuns) await this.#gatherOldRuns();
    return this.#dispenser.peek(claim);
  }

  async take(claim: Claim, waitMs: number): Promise<string | undefined> {
    if (!this.#hasOldRuns) await this.#gatherOldRuns();
    return this.#dispenser.take(claim, waitMs);
  }

  withdraw(claimId: string): void {
    this.#dispenser.withdraw(claimId);
  }

  waiting(): { workflowId: string; tasks: number }[] {
    return this.#sql
      .exec<{ workflowId: string; tasks: number }>(
        'SELECT workflowId, sum(tasks) AS tasks FROM line GROUP BY workflowId',
      )
      .toArray();
  }

  /** Runs that 0.1.0 stored have never reported here. Each does so when the index asks it for its first tally. */
  async #gatherOldRuns(): Promise<void> {
    this.#hasOldRuns = await isIndexWhole(this.env);
    if (this.#hasOldRuns) this.ctx.storage.kv.put('hasOldRuns', true);
  }
}
