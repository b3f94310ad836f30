import { RunContext } from './context.ts';
import type { Entry, EventType } from './log/entries.ts';
import { LOG_FORMAT } from './log/entries.ts';
import { Scheduler } from './scheduler/scheduler.ts';
import { inProgress } from './state.ts';
import { attemptInFlight } from './task-state.ts';

/** Entries after which the scheduler is worked out afresh. */
const RESCHEDULING: ReadonlySet<EventType> = new Set([
  'run_resumed',
  'subject_granted',
  'run_upgraded',
  'run_ended',
  'pass_delayed',
  'pass_started',
  'loop_ended',
]);

/** A run in memory: its state, and the scheduler that follows from it. */
export class Run extends RunContext {
  /** Attempts that were in flight when the log was read. Whatever was running them is gone. */
  readonly orphans = new Set(inProgress(this.state).flatMap(({ stage }) => attemptInFlight(stage) ?? []));
  /** Whether any agent may claim its agent tasks. For a log of format 1 it is unknown until the host has found out. */
  isHandedOff = this.state.started.data.hand_off;
  #scheduler?: Scheduler;

  get scheduler(): Scheduler {
    this.#scheduler ??= new Scheduler(this);
    return this.#scheduler;
  }

  /** A turn was cut, steps are still to be judged, or today's rules can settle a step that an older engine left waiting. */
  get isBehind(): boolean {
    const { isCut = false, format, ending } = this.state;
    if (isCut || ending) return isCut;
    const { unjudged, ruledOut } = this.scheduler;
    return unjudged !== undefined || (format < LOG_FORMAT && ruledOut.size > 0);
  }

  /** Keeps up with an entry that has just been applied. */
  note(entry: Entry): void {
    if (RESCHEDULING.has(entry.type)) this.#scheduler = undefined;
    else this.#scheduler?.note(entry);
  }
}
