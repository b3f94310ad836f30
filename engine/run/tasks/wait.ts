import { assertShallow, fault } from '../../base/errors/workflow-error.ts';
import { ENGINE, type Identity } from '../../base/identity.ts';
import type { Json } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';
import { EMPTY, payload } from '../../base/payload.ts';
import { timeOf } from '../../base/time.ts';
import { quote, quoteList } from '../../base/wording.ts';
import { eventOf } from '../../definition/workflow/defaults.ts';
import type { Step } from '../../definition/workflow/step.ts';
import { describeViolation } from '../../language/schema/validate.ts';
import type { Outcome } from '../outcome.ts';
import { sizeRefusal } from '../record-size.ts';
import type { Run } from '../run.ts';
import { preconditionTrace } from '../scheduler/blocks.ts';
import { type RunState, settlementOf, stageOf } from '../state.ts';
import { assertOpen } from '../state-checks.ts';
import type { Task } from '../task.ts';
import type { TaskState } from '../task-state.ts';
import { claimOf } from '../task-state.ts';
import type { Turn } from '../turn.ts';
import { failAttempt, succeed } from './attempt/end.ts';
import { claim } from './attempt/start.ts';
import type { Kind } from './kind.ts';

/** Waiting for a time or an outside event. */
export const wait = {
  start(turn, task) {
    const { wait } = task.step.spec;
    claim(
      turn,
      { ...task.ref, input: EMPTY, wait, preconditions: preconditionTrace(turn.run, task) },
      ENGINE,
    );
  },

  /** An event may have come before its step, which takes the oldest that it has not had. */
  proceed(turn, { ref, stage }) {
    const name = stage.name === 'waiting' ? eventOf(stage.claim.attempt.data.wait) : undefined;
    const { events, eventsTaken } = turn.run.state;
    const output = name === undefined ? undefined : events.get(name)?.inputs[eventsTaken.get(ref.step) ?? 0];
    if (output) succeed(turn, turn.run.task(ref), { output });
    return output !== undefined;
  },

  changes: {
    event_received(state, entry) {
      const { events } = state;
      const { name, input, key, redacted } = entry.data;
      if (redacted) state.redactedIn ??= `the event ${quote(name)}`;
      const queue = events.get(name) ?? { inputs: [], keys: new Map<string, number>() };
      queue.inputs.push(input);
      if (key !== undefined) queue.keys.set(key, timeOf(entry));
      events.set(name, queue);
    },
  },

  timers: [{ dueAt: ({ stage }) => (stage.name === 'waiting' ? stage.until : Infinity), fire: endWait }],
} satisfies Kind;

function endWait(turn: Turn, task: Task, state: TaskState): void {
  const { wait } = claimOf(state)?.attempt.data ?? {};
  if (!wait || 'seconds' in wait) succeed(turn, task, {});
  else
    failAttempt(
      turn,
      task,
      fault(
        'STEP_TIMEOUT',
        `${task.title} got no ${quote(wait.event)} event within ${wait.timeout_seconds} s.`,
      ),
    );
}

export interface OutsideEvent {
  name: string;
  body: Json;
  /** A secret was taken out of the body. */
  redacted?: true;
  /** The same for a repeat of this event, and for no other. */
  key?: string;
  /** After this long, the key stands for a new event. No limit by default. */
  keyLastsMs?: number;
}

export function hasHadEvent({ events }: RunState, event: OutsideEvent, now: number): boolean {
  const { name, key, keyLastsMs = Infinity } = event;
  const cameAt = key === undefined ? undefined : events.get(name)?.keys.get(key);
  return cameAt !== undefined && now < cameAt + keyLastsMs;
}

/** Queues an outside event for the steps that wait for it. */
export function sendEvent(turn: Turn, by: Identity, event: OutsideEvent): Outcome {
  const { name, body, key, redacted } = event;
  const { run } = turn;
  const listeners = listenersOf(run, name);
  const queue = run.state.events.get(name);
  const looping = listeners.filter(({ loop }) => loop);
  if (hasHadEvent(run.state, event, turn.now))
    return { summary: `This ${quote(name)} event had already come.`, fields: { deduped: true } };
  // Outside a loop a step takes one event. Programs written for 0.1.0 expect `deduped` for any later one.
  if (queue && looping.length === 0) return discard(name, 'the first one stands', true);
  assertOpen(run.state);
  if (queue && looping.every((step) => isOverForGood(run.state, step)))
    return discard(name, 'the loop that waited for it has ended', false);
  const waiting =
    (queue?.inputs.length ?? 0) -
    Math.max(0, ...looping.map((step) => run.state.eventsTaken.get(step.name) ?? 0));
  if (waiting >= LIMITS.waitingEvents)
    throw fault(
      'RESOURCE_QUEUE_FULL',
      `The run already has ${waiting} ${quote(name)} events that no step has taken, which is the limit. Send this one again when it has taken some.`,
    );
  assertShallow('The event', body);
  const input = payload(body);
  const oversized = sizeRefusal(run, 'The event', input.bytes, listeners.length + 1);
  if (oversized) throw oversized;
  for (const step of listeners) {
    const errors = step.checkInput?.(body) ?? [];
    if (errors.length === 0) continue;
    const message = `The event does not fit the input_schema of step ${quote(step.name)}: ${errors.map(describeViolation).join('; ')}`;
    throw fault('VALIDATION_INPUT_SCHEMA', message, { details: { errors } });
  }

  turn.record('event_received', { name, input, key, redacted }, by);
  if (!listeners.every((step) => isOver(run.state, step)))
    return { summary: `The event ${quote(name)} is recorded.`, fields: { deduped: false } };
  const summary = `The event ${quote(name)} is recorded, but no step waits for it any more. Only a resume of the run could use it.`;
  return { summary, fields: { deduped: false, late: true } };
}

const isOver = (state: RunState, { name, loop }: Step): boolean =>
  settlementOf(state, name) !== undefined && (!loop || 'endsLoop' in stageOf(state, loop.last.name));

/** A resume can reopen a step that failed or was skipped, even in a loop that has ended, and can add a pass. */
const isOverForGood = (state: RunState, step: Step): boolean =>
  isOver(state, step) &&
  [step, step.loop?.last ?? step].every(({ name }) => settlementOf(state, name)?.status === 'completed');

const discard = (name: string, why: string, deduped: boolean): Outcome => ({
  summary: `This ${quote(name)} event was not stored: ${why}.`,
  fields: { deduped, discarded: true },
});

function listenersOf({ workflow }: Run, name: string): Step[] {
  const listeners = workflow.graph.filter(({ spec }) => eventOf(spec.wait) === name);
  if (listeners.length > 0) return listeners;
  const known = [...new Set(workflow.graph.flatMap(({ spec }) => eventOf(spec.wait) ?? []))];
  const hint = known.length > 0 ? ` It waits for ${quoteList(known)}.` : '';
  throw fault('STEP_NOT_FOUND', `No step of this run waits for an event named ${quote(name)}.${hint}`);
}
