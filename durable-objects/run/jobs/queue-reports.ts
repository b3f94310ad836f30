import { wasHandedOff } from '../../../engine/run/commands/lease.ts';
import type { Run } from '../../../engine/run/run.ts';
import { usesQueue, waitingTasks } from '../../../engine/run/tasks/lease/waiting.ts';
import type { Ticket } from '../../queue/tickets.ts';
import type { JobHost } from '../job.ts';
import type { RunPlatform } from '../platform.ts';
import { type Report, Reporter } from './reporter.ts';

/** News that nothing is waiting can take this long to leave, so that many runs share one call and one write. */
const BATCHING_MS = 50;

/** Tells the queue how many of the run's tasks are waiting for an agent. */
export class QueueReports extends Reporter {
  #claims = 0;
  #counted?: { seq: number; tasks: number; since: number };
  #endBatching?: (isCurrent: boolean) => void;

  constructor(platform: RunPlatform, host: JobHost) {
    super(platform, host, (run) => {
      if (run.isHandedOff === undefined && !run.state.ending) return [lookUpStarter(platform, run)];
      return usesQueue(run) ? [this.#ticket(platform, run)] : [];
    });
  }

  override startDue(run: Run): void {
    if (this.#endBatching && this.#count(run).tasks > 0) this.#endBatching(false);
    super.startDue(run);
  }

  /** For a log of format 1, finds out whether the run is for the queue, and if so tells it. */
  async adopt(run: Run | undefined): Promise<void> {
    if (run && run.isHandedOff === undefined) await this.flush(run);
  }

  /** The queue keeps a task from others until it hears what became of the claim, even if nothing did. */
  noteClaim(run: Run): void {
    this.#claims += 1;
    // After the commit, if the claim made one.
    queueMicrotask(() => this.startDue(run));
  }

  #count(run: Run) {
    const { seq } = run.state.last;
    if (this.#counted?.seq !== seq) {
      const { count: tasks, since } = waitingTasks(run);
      this.#counted = { seq, tasks, since };
    }
    return this.#counted;
  }

  #ticket(platform: RunPlatform, run: Run): Report {
    const { id: runId, started } = run.state;
    const ticket = { runId, workflowId: started.data.workflow_id, ...this.#count(run) };
    return {
      to: 'the queue',
      digest: `${ticket.tasks} ${this.#claims}`,
      send: () => (ticket.tasks > 0 ? platform.enqueue(ticket) : this.#sendInBatch(platform, ticket)),
    };
  }

  async #sendInBatch({ shareTicket, after, enqueue }: RunPlatform, ticket: Ticket): Promise<void> {
    shareTicket(ticket);
    const cancelTimer = after(BATCHING_MS, () => this.#endBatching?.(true));
    const isCurrent = await new Promise<boolean>((resolve) => {
      this.#endBatching = resolve;
    });
    this.#endBatching = undefined;
    cancelTimer();
    if (isCurrent) await enqueue(ticket);
  }
}

const lookUpStarter = ({ rolesOf }: RunPlatform, run: Run): Report => ({
  to: 'the list of tokens',
  async send() {
    const { by } = run.state.started;
    run.isHandedOff = wasHandedOff(by, await rolesOf(by.by));
  },
});
