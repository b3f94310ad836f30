import type { Caller } from '../base/identity.ts';
import { hasRole, mayRead } from '../base/identity.ts';
import type { RunContext } from './context.ts';
import { inProgress } from './state.ts';
import { denied } from './state-checks.ts';
import type { Task } from './task.ts';
import type { Attempt, TaskState } from './task-state.ts';
import { claimOf, isCutOff } from './task-state.ts';

/** An undo that went wrong has a finding of its own. */
const hasEffect = ({ workflow }: RunContext, attempt: Attempt | undefined) =>
  attempt !== undefined &&
  attempt.data.undo === undefined &&
  workflow.steps.get(attempt.data.step)?.hasEffectWith(attempt.data.input) === true;

/** The attempts that an admin has to see to: their outcome is unknown, or their review never took place. */
export function unknownEffects(run: RunContext): Attempt[] {
  return [...run.state.tasks.values()].flatMap((task) => {
    // A child that is being aborted will soon say how it ended.
    const attempt =
      task.missedReview ?? (claimOf(task) || task.child?.cancelled ? undefined : task.unresolved);
    return attempt && hasEffect(run, attempt) ? attempt : [];
  });
}

/** Whether a task's effect is under way, of unknown outcome or not yet undone, here or in its child. */
export function isUnsettled(
  run: RunContext,
  { ref, stage, unresolved, missedReview, child }: TaskState,
): boolean {
  if (ref.undo !== undefined) return stage.name !== 'pending';
  // A child may complete before the order to abort reaches it.
  if (child?.cancelled) return true;
  if (
    child &&
    run.state.unsettledChildren.has(child) &&
    (!child.status || child.status.working || child.status.unresolved)
  )
    return true;
  const inFlight = stage.name === 'calling' ? stage.claim.attempt : undefined;
  return hasEffect(run, unresolved ?? missedReview ?? inFlight);
}

/** An unsettled task, if there is one. A new run would repeat its effect under a new key. */
export function unsettledEffect(run: RunContext): Task | undefined {
  const task = [...run.state.tasks.values()].find((task) => isUnsettled(run, task));
  return task && run.task(task.ref);
}

/** Whether the run or a descendant has an effect that only an admin can settle. */
export const needsAdmin = (run: RunContext): boolean =>
  unknownEffects(run).length > 0 ||
  inProgress(run.state).some(isCutOff) ||
  [...run.state.undos.values()].some(({ status }) => status === 'failed') ||
  [...run.state.unsettledChildren].some(({ status }) => status?.unresolved);

/** `act` completes "Only an admin can". */
export function assertEffectsKnown(run: RunContext, caller: Caller, act: string): void {
  if (hasRole(caller, 'admin')) return;
  const task = unsettledEffect(run);
  if (!task) return;
  throw denied(
    `It is not known whether ${mayRead(caller) ? task : 'a step'} of run ${run.state.id} has had its effect. Until it is, only an admin can ${act}. Do not start the job again: wait, or tell the user.`,
  );
}
