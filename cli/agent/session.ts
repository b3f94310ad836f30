import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SluiceClient } from '../../client/client.ts';
import { LIMITS } from '../../engine/base/limits.ts';
import { taskKey } from '../../engine/run/task.ts';
import type { RunStateReply } from '../../engine/views/reply/run-state.ts';
import type { Driver } from '../../integrations/driver/driver.ts';
import { type JournalEntry, usageIn } from '../../integrations/driver/journal.ts';
import { isStalled, withDescendants } from '../run/family.ts';
import { askModel } from './ask-model.ts';
import { type Offered, offeredTasks, RemoteTask } from './remote-task.ts';
import type { Reporter } from './reporter.ts';
import { withRetry } from './retry.ts';

/** A long poll returns early only for an agent step or an ending, so other progress can show this late. */
const WAIT_SECONDS = { forEngine: 1, forOthers: 5 };
const WATCH_MS = 2000;

interface Parts {
  client: SluiceClient;
  runId: string;
  driver: Driver;
  reporter: Reporter;
  mintNonces: boolean;
  signal: AbortSignal;
}

/** One step at a time, so that the terminal can be followed; the items of a list go several at once. */
function nextTasks({ next_actions }: RunStateReply): Offered[] {
  const offered = offeredTasks(next_actions);
  return offered.filter(({ step }) => step === offered[0]?.step).slice(0, LIMITS.concurrentSteps);
}

const needsNoAnswer = ({ terminal_state, statuses }: RunStateReply, task: Offered) =>
  terminal_state ||
  statuses?.some(
    ({ step, status, pass }) =>
      step === task.step &&
      (pass !== task.pass || ['at_gate', 'completed', 'failed', 'skipped'].includes(status)),
  );

/** Drives a run and its children over REST. It reads a run before each move, since others may move it too. */
export class Session {
  readonly #parts: Parts;
  /** The conversations whose answer came while the run could not take it. */
  readonly #held = new Map<string, { remote: RemoteTask; entries: JournalEntry[] }>();
  /** By run. */
  readonly #reporters = new Map<string, Reporter>();
  #hasFailed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#reporters.set(parts.runId, parts.reporter);
  }

  /** Resolves to the run's state once it has ended or stalled, and to nothing after a failure or an interruption. */
  async drive(): Promise<RunStateReply | undefined> {
    const state = await this.#driveToEnd();
    await Promise.all(
      [...this.#held.values()].map(({ remote, entries }) => remote.reportDropped(usageIn(entries))),
    );
    return state;
  }

  async #driveToEnd(): Promise<RunStateReply | undefined> {
    const { signal } = this.#parts;
    const interrupted = once(signal, 'abort').then(() => undefined);
    for (let waitSeconds: number | undefined; !this.#hasFailed && !signal.aborted; ) {
      const next = await Promise.race([interrupted, this.#look(waitSeconds)]);
      if (!next || next.isOver) return next?.state;
      const { state, tasks } = next;
      if (tasks[0]) await this.#answer(state.run_id, tasks[0], tasks);
      const engineIsAtWork = state.next_actions_status === 'advance_owed';
      waitSeconds = tasks[0] ? undefined : WAIT_SECONDS[engineIsAtWork ? 'forEngine' : 'forOthers'];
    }
    return undefined;
  }

  /** Finds the first run of the family that has tasks. If none has, it gives the run itself. */
  async #look(waitSeconds?: number) {
    const { client, runId, signal } = this.#parts;
    const root = await this.#read(runId, signal, waitSeconds);
    let areStalled = true;
    for await (const state of withDescendants(root, (child) => this.#read(child, signal))) {
      const tasks = nextTasks(state);
      if (tasks.length > 0) return { state, tasks, isOver: false };
      // After a deploy or an upgrade, a step can be ready with nothing to start it.
      if (state.engine_runnable?.some(({ runnable_here }) => runnable_here))
        await client.advanceRun(state.run_id);
      areStalled &&= isStalled(state);
    }
    return { state: root, tasks: [], isOver: root.terminal_state || areStalled };
  }

  async #read(runId: string, signal: AbortSignal, wait_seconds?: number): Promise<RunStateReply> {
    const state = await withRetry(
      () => this.#parts.client.getRunState(runId, { wait_seconds, include_statuses: true }),
      signal,
    );
    const reporter = await this.#reporterOf(runId);
    if (!signal.aborted) reporter.follow(state);
    return state;
  }

  async #reporterOf(runId: string): Promise<Reporter> {
    const { client, reporter: first, signal } = this.#parts;
    const reporter =
      this.#reporters.get(runId) ??
      first.forChild(runId, await withRetry(() => client.getDefinition(runId), signal));
    this.#reporters.set(runId, reporter);
    return reporter;
  }

  async #answer(runId: string, first: Offered, tasks: Offered[]): Promise<void> {
    const over = new AbortController();
    const signal = AbortSignal.any([this.#parts.signal, over.signal]);
    // If the run cannot be read, the drive finds that out for itself.
    this.#untilAnswered(runId, first, signal).then(
      () => over.abort(),
      () => {},
    );
    const drives = tasks.map((task) => this.#driveTask(runId, task, signal));
    try {
      await Promise.all(drives);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      over.abort();
      await Promise.allSettled(drives);
    }
  }

  /** Lets the driver stop calling tools once the run is aborted or another agent has answered the step. */
  async #untilAnswered(runId: string, task: Offered, signal: AbortSignal): Promise<void> {
    do await sleep(WATCH_MS, undefined, { signal });
    while (!needsNoAnswer(await this.#read(runId, signal), task));
  }

  async #driveTask(runId: string, offered: Offered, signal: AbortSignal): Promise<void> {
    const { client, driver, mintNonces } = this.#parts;
    const reporter = await this.#reporterOf(runId);
    const remote = new RemoteTask(client, runId, offered, signal);
    const key = `${runId} ${taskKey(offered)} ${offered.pass} ${offered.round}`;
    const entries = this.#held.get(key)?.entries ?? [];
    const end = await askModel(remote, { driver, reporter, mintNonces }, entries);
    if (end === 'held') this.#held.set(key, { remote, entries });
    else if (end !== 'not_due') this.#held.delete(key);
    this.#hasFailed ||= end === 'failed';
  }
}
