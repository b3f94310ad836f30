import { fault, type WorkflowError } from '../../base/errors/workflow-error.ts';
import { timeOf } from '../../base/time.ts';
import { clip, quote } from '../../base/wording.ts';
import type { Loop } from '../../definition/workflow/step.ts';
import type { Verdict } from '../../language/expression/judge.ts';
import { enter, required, taskAt } from '../change.ts';
import { asRecorded, judgeField, undecidedError } from '../data/conditions.ts';
import { scopeOf } from '../data/scope.ts';
import { isUnsettled } from '../effects.ts';
import { sizeRefusal } from '../record-size.ts';
import type { Run } from '../run.ts';
import { wentWrong } from '../scheduler/checks.ts';
import type { RunState } from '../state.ts';
import { passOf, settlementOf } from '../state.ts';
import { Task, taskKey } from '../task.ts';
import type { TaskState } from '../task-state.ts';
import type { Turn } from '../turn.ts';
import { failTask } from './attempt/end.ts';
import type { Kind } from './kind.ts';

/** Steps that run again until conditions hold. Each pass gets new tasks, so nothing carries over by accident. */
export const loop = {
  /** Begins when every step of a pass has settled. */
  start(turn, task) {
    if (task.step.loop) endPass(turn, task, task.step.loop);
  },

  changes: {
    pass_delayed(state, entry) {
      const task = taskAt(state, entry.data);
      const settled = required(task.stage.name === 'settled' ? task.stage : undefined, entry);
      enter(state, task, { name: 'resting', until: timeOf(entry) + entry.data.wait_ms, settled });
    },

    pass_started(state, { data }) {
      const last = taskAt(state, data);
      if (last.stage.name === 'resting') enter(state, last, last.stage.settled);
      const passes = state.earlierPasses.get(data.step) ?? [];
      passes.push(new Map(data.steps.map((step) => [step, taskAt(state, { step })])));
      for (const step of data.steps) state.earlierPasses.set(step, passes);
      for (const { key, ref, traceCursor } of tasksOf(state, data.steps)) {
        state.tasks.delete(key);
        // Buffered trace batches are stored by key, and the next pass must not take the old ones.
        if (traceCursor > 0) taskAt(state, ref).traceCursor = traceCursor;
      }
    },

    loop_ended(state, entry) {
      const task = taskAt(state, entry.data);
      const settled = required(task.stage.name === 'settled' ? task.stage : undefined, entry);
      enter(state, task, { ...settled, endsLoop: true });
    },
  },

  timers: [
    {
      dueAt: ({ stage }) => (stage.name === 'resting' ? stage.until : Infinity),
      fire: (turn, { step }) => step.loop && startPass(turn, step.loop),
    },
  ],
} satisfies Kind;

export function startPass(turn: Turn, { last, steps }: Loop): void {
  turn.record('pass_started', { step: last.name, steps: steps.map(({ name }) => name) });
}

/** A child of this pass is being aborted. That doubt clears by itself, so the loop waits where another would end it. */
export const awaitsAbort = ({ unsettledChildren }: RunState, { step }: Task): boolean =>
  [...unsettledChildren].some(
    ({ cancelled, attempt }) => cancelled && step.loop?.steps.some(({ name }) => name === attempt.data.step),
  );

/** The steps' tasks, and those of their items. */
const tasksOf = ({ tasks }: RunState, steps: string[]): TaskState[] =>
  steps.flatMap((step) => {
    const length = tasks.get(step)?.list?.count ?? 0;
    const keys = [step, ...Array.from({ length }, (_, item) => taskKey({ step, item }))];
    return keys.flatMap((key) => tasks.get(key) ?? []);
  });

function endPass(turn: Turn, task: Task, loop: Loop): void {
  const { run } = turn;
  const verdicts = isWorthJudging(run.state, loop)
    ? judgeField(run.workflow.definition, loop.last, 'until', scopeOf(run, task))
    : undefined;
  const unmet = verdicts?.find(({ passed }) => !passed);
  if (verdicts && unmet) {
    const error = undecidedError(task.step, verdicts) ?? whyNoMore(run, loop, unmet);
    if (!error) {
      if (loop.delayMs > 0) turn.record('pass_delayed', { ...task.ref, wait_ms: loop.delayMs });
      else startPass(turn, loop);
      return;
    }
    failTask(turn, task, error);
  }
  turn.record('loop_ended', { ...task.ref, conditions: verdicts?.map(asRecorded) });
}

/** A failure ends a loop, and so does a "no" that `until` does not read. A loop that was skipped whole never began. */
function isWorthJudging(state: RunState, { last, steps, gatesRead }: Loop): boolean {
  const settlement = settlementOf(state, last.name);
  if (settlement?.status !== 'skipped') return settlement?.status === 'completed';
  const statuses = steps.map(({ name }) => settlementOf(state, name)?.status);
  if (!statuses.includes('completed') && passOf(state, last.name) === 1) return false;
  const hasAnswer = gatesRead.some(({ name }) => settlementOf(state, name)?.status === 'completed');
  return !wentWrong(settlement) || (hasAnswer && !statuses.includes('failed'));
}

function whyNoMore(run: Run, loop: Loop, { text, value }: Verdict): WorkflowError | undefined {
  const { last, max } = loop;
  const pass = passOf(run.state, last.name);
  const stopped = (why: string) =>
    fault('STEP_REPEAT_EXHAUSTED', `The loop of ${new Task(last)} stopped after pass ${pass}. ${why}`, {
      details: { passes: pass },
    });
  if (pass >= max) {
    const found = value === undefined ? 'missing' : clip(JSON.stringify(value));
    return stopped(`That is its 'max', and "${clip(text)}" is still false: the value is ${found}.`);
  }
  const doubt = doubtAboutPass(run, loop);
  return doubt ? stopped(doubt) : sizeRefusal(run, 'Another pass', 0, 0);
}

/** A new pass replaces the tasks of the last, so an effect that they left unsettled would be forgotten. */
export function doubtAboutPass(run: Run, { steps }: Loop): string | undefined {
  const names = steps.map(({ name }) => name);
  const task = tasksOf(run.state, names).find((task) => isUnsettled(run, task));
  return (
    task &&
    `It is not known whether step ${quote(task.ref.step)} had its effect, and another pass would repeat it under a new key.`
  );
}
