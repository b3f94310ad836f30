import { WorkflowError } from '../base/errors/workflow-error.ts';
import { unlessEmpty } from '../base/json.ts';
import { LIMITS } from '../base/limits.ts';
import { clip, clipMessage, quote } from '../base/wording.ts';
import { workDone } from '../base/work.ts';
import type { FinalizerOutcome } from '../definition/workflow/definition.ts';
import type { Step } from '../definition/workflow/step.ts';
import { workflowOutput } from './data/workflow-output.ts';
import type { AbortContext, Events, SkipDetail } from './log/entries.ts';
import { ARM_PHASES, type Arm, type Seal } from './log/seal.ts';
import type { Run } from './run.ts';
import { openGates, settledSteps, settlementOf, stageOf, stepsWhere } from './state.ts';
import { Task } from './task.ts';
import { gateRef } from './task-state.ts';
import { failUnstarted } from './tasks/attempt/start.ts';
import { attemptsToUndo } from './tasks/undo/undos.ts';
import type { Turn } from './turn.ts';

/** Says whether there was such a step. */
export function settleNextRuledOut(turn: Turn): boolean {
  const [[step, cause] = []] = turn.run.scheduler.ruledOut;
  if (!step || !cause) return false;
  if (cause instanceof WorkflowError) failUnstarted(turn, new Task(step), cause);
  else turn.record('step_skipped', { step: step.name, ...cause });
  return true;
}

/** Seals the run, with what this ending has to undo and the finalizers that it selects. */
export function endRun(turn: Turn, ending: Omit<Events['run_ended'], 'undo' | 'finalizers'>): void {
  for (const gate of openGates(turn.run.state)) turn.record('gate_cancelled', gateRef(gate));
  const finalizers = selectFinalizers(turn.run, ending.arm).map(({ name }) => name);
  const undo = ARM_PHASES[ending.arm] === 'completed' ? [] : attemptsToUndo(turn.run);
  turn.record('run_ended', { ...ending, undo: unlessEmpty(undo), finalizers: unlessEmpty(finalizers) });
}

export function abortRun(turn: Turn, seal: Seal, aborted_at: AbortContext, reason?: string): void {
  const { state, workflow } = turn.run;
  // Each skip can lead to more conditions being judged, and an abort cannot be cut.
  const until = workDone() + LIMITS.turnWork;
  while (workDone() < until && settleNextRuledOut(turn));
  for (const { name: step } of workflow.graph) {
    const stage = stageOf(state, step);
    if (stage.name === 'settled') continue;
    const detail: SkipDetail =
      stage.name === 'at_gate'
        ? { kind: 'gate_cancelled_by_abort', gate_id: stage.gate.opened.data.gate_id }
        : { kind: 'run_aborted' };
    turn.record('step_skipped', { step, detail });
  }
  endRun(turn, { ...seal, reason, aborted_at });
}

/** Ends a run whose steps have all settled. */
export function concludeRun(turn: Turn): void {
  const { run } = turn;
  const last = stepsWhere(run.state, ({ status }) => status !== 'skipped').at(-1);
  if (hasUnhandledFailure(run)) {
    endRun(turn, { arm: 'step_failure', step: last, reason: failureReason(run) });
    return;
  }
  const output = workflowOutput(run, turn.now);
  if (output instanceof WorkflowError)
    endRun(turn, { arm: 'output_error', reason: clipMessage(output.message) });
  else endRun(turn, { arm: completionArm(run, last), step: last, reason: 'Workflow completed.', output });
}

function completionArm(run: Run, last: string | undefined): Arm {
  const settlement = last === undefined ? undefined : settlementOf(run.state, last);
  if (last === undefined || settlement?.status !== 'completed') return 'complete';
  if (settlement.gate)
    return settlement.gate.closed?.type === 'gate_expired'
      ? 'gate_expiry_default'
      : 'gate_resolution_complete';
  return run.step(last).kind === 'guard' ? 'guard_pass_complete' : 'complete';
}

/** A failure is handled if some step downstream of it completed. */
function hasUnhandledFailure(run: Run): boolean {
  const failed = stepsWhere(run.state, ({ status }) => status === 'failed');
  if (failed.length === 0) return false;
  const completed = stepsWhere(run.state, ({ status }) => status === 'completed');
  const upstream = new Set(completed.flatMap((name) => run.step(name).dependencies));
  for (const step of upstream) for (const dependency of step.dependencies) upstream.add(dependency);
  return failed.some((name) => !upstream.has(run.step(name)));
}

export function failureReason({ state }: Run): string {
  const failures = settledSteps(state).flatMap(([step, settlement]) =>
    settlement.status === 'failed'
      ? [`Step ${quote(step)} failed: ${clip(settlement.error.message, 500)}`]
      : [],
  );
  return failures.join('\n');
}

function selectFinalizers({ state, workflow }: Run, arm: Arm): Step[] {
  const phase = ARM_PHASES[arm];
  if (workflow.finalizers.length === 0) return [];
  const outcomes: FinalizerOutcome[] =
    phase === 'abandoned'
      ? []
      : [({ completed: 'complete', failed: 'fail', aborted: 'abort' } as const)[phase]];
  if (phase === 'completed' && stepsWhere(state, ({ status }) => status === 'failed').length > 0)
    outcomes.push('completed_with_failed_steps');
  const runOn = (wanted: FinalizerOutcome[]) =>
    workflow.finalizers.filter(({ spec }) => spec.on_outcome?.some((outcome) => wanted.includes(outcome)));
  return [...new Set([...runOn(outcomes), ...runOn(['always'])])];
}
