import { workDone } from '../base/work.ts';
import { concludeRun, settleNextRuledOut } from './ending.ts';
import { inProgress } from './state.ts';
import { isQueued } from './subject.ts';
import { startClock } from './tasks/agent/agent.ts';
import type { Kind } from './tasks/kind.ts';
import { KINDS } from './tasks/kinds.ts';
import { awaitsAbort } from './tasks/loop.ts';
import type { Turn } from './turn.ts';

const ALL_KINDS = Object.values<Kind>(KINDS);

/** Takes the run as far as it can go without an answer, a result or the passing of time. */
export function advance(turn: Turn): void {
  const { state } = turn.run;
  if (isQueued(state)) return;
  const hasWorkedEnough = () => workDone() >= turn.cutAt;
  if (state.isCut && !hasWorkedEnough()) turn.record('turn_continued', {});
  while (!state.ending && !state.isCut && moveOnce(turn)) {
    if (!hasWorkedEnough() || state.ending || turn.run.scheduler.unsettled === 0) continue;
    // A run that was read from its log judges its waiting steps again, which is no news to record.
    if (turn.entries.length > 0) turn.record('turn_cut', {});
    else if (turn.run.scheduler.unjudged) return;
  }
  if (state.ending) {
    const [undo, finalizer] = [turn.run.scheduler.nextUndo(), turn.run.scheduler.nextFinalizer()];
    if (undo) KINDS.undo.start(turn, undo);
    else if (finalizer) KINDS.call.start(turn, finalizer);
    return;
  }
  const { scheduler } = turn.run;
  for (const [{ name: step }, block] of scheduler.takeNewBlocks())
    turn.record('step_blocked', { step, block });
  for (const step of scheduler.takeNewOffers()) startClock(turn, step);
}

/** Guards come before all other work, so that nothing starts in a run that one of them is about to end. */
function moveOnce(turn: Turn): boolean {
  const { state, scheduler } = turn.run;
  if (settleNextRuledOut(turn)) return true;
  if (scheduler.unjudged) {
    scheduler.judge(scheduler.unjudged);
    return true;
  }
  const endOfPass = scheduler.endOfPass();
  if (endOfPass && !awaitsAbort(state, endOfPass)) {
    KINDS.loop.start(turn, endOfPass);
    return true;
  }
  if (scheduler.unsettled === 0 && !endOfPass) {
    concludeRun(turn);
    return true;
  }
  const [guard] = scheduler.due('guard');
  if (!guard && inProgress(state).some((task) => ALL_KINDS.some(({ proceed }) => proceed?.(turn, task))))
    return true;
  const task = guard ?? scheduler.next();
  if (task) (KINDS[task.work] as Kind).start?.(turn, task);
  return task !== undefined;
}
