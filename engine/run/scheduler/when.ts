import type { WorkflowError } from '../../base/errors/workflow-error.ts';
import { fault } from '../../base/errors/workflow-error.ts';
import { quote } from '../../base/wording.ts';
import type { Step } from '../../definition/workflow/step.ts';
import { clausePaths } from '../../language/expression/clause.ts';
import { inputMapPaths } from '../../language/expression/input-map.ts';
import type { Path } from '../../language/expression/scope.ts';
import type { RunContext } from '../context.ts';
import type { ConditionField } from '../data/conditions.ts';
import { judgeField, undecidedError } from '../data/conditions.ts';
import { scopeOf } from '../data/scope.ts';
import type { Skip } from '../log/entries.ts';
import { settlementOf, stepsWhere } from '../state.ts';
import { Task } from '../task.ts';
import type { Settlement } from '../task-state.ts';
import { wentWrong } from './checks.ts';

/** A skip if a step's `when` is false, and an error if that or one of its preconditions cannot be judged. */
export function judgeConditions(run: RunContext, step: Step): Skip | WorkflowError | undefined {
  const { when, preconditions } = step;
  if (when.length + preconditions.length === 0) return undefined;
  const judge = (field: 'when' | 'preconditions') =>
    judgeField(run.workflow.definition, step, field, scopeOf(run, new Task(step)));
  const verdicts = judge('when');
  if (verdicts.every(({ passed }) => passed)) return undecidedError(step, judge('preconditions'));
  const leaves = verdicts.map(({ text, value, passed }) => ({
    leaf: text,
    lhs_present: value !== undefined,
    resolved_value: value,
    passed,
  }));
  const readFailure = readsFailure(run, when.flatMap(clausePaths));
  return (
    undecidedError(step, verdicts) ?? {
      detail: { kind: 'when_false', expression: when.map(({ text }) => text).join(' and '), leaves },
      after_failure: readFailure || undefined,
    }
  );
}

/** Whether a value is missing because something failed: its step, its item, or what that hands on or computes from. */
function readsFailure(run: RunContext, read: Path[]): boolean {
  const { state } = run;
  const paths = new Set(read);
  for (const path of paths) {
    if (!('step' in path)) continue;
    const [first, index] = path.keys;
    if (first === 'results' && state.tasks.get(path.step)?.list?.failed.has(Number(index))) return true;
    const sources = new Set([run.step(path.step)]);
    for (const source of sources) {
      const settlement = settlementOf(state, source.name);
      if (wentWrong(settlement)) return true;
      if (path.root !== 'output') continue;
      const entries = source.outputMap?.filter(([key]) => key === (first ?? key));
      if (entries) for (const operand of inputMapPaths(entries)) paths.add(operand.path);
      else if (settlement?.attempt?.data.output_source)
        for (const next of source.dependencies) sources.add(next);
    }
  }
  return false;
}

const abortsRun = (settlement: Settlement): boolean =>
  settlement.status === 'skipped' && ['guard_abort', 'handler_abort'].includes(settlement.detail.kind);

/**
 * A check that follows an optional one is skipped along with it. If its own conditions show that it was needed, that
 * is a slip in the workflow, and the skip would let later steps by.
 */
export function skippedThoughNeeded(
  run: RunContext,
  step: Step,
  { detail, after_failure }: Skip,
): WorkflowError | undefined {
  if (!step.isCheck || !step.carriesCheck || after_failure || detail.kind !== 'trigger_rule_unsatisfiable')
    return undefined;
  const optional = detail.blocking_deps.find(
    ({ dep, state }) => state === 'skipped' && run.step(dep).isCheck,
  )?.dep;
  const readsSkipped = step.pathsTested.some(
    (path) => 'step' in path && settlementOf(run.state, path.step)?.status !== 'completed',
  );
  if (optional === undefined || readsSkipped) return undefined;
  // A step that aborts the run is skipped too, but lets nothing by.
  if (stepsWhere(run.state, abortsRun).length > 0) return undefined;
  const holds = (field: ConditionField) =>
    judgeField(run.workflow.definition, step, field, scopeOf(run, new Task(step))).every(
      ({ passed }) => passed,
    );
  if (!holds('when') || (step.kind === 'guard' ? holds('abort_unless') : step.when.length === 0))
    return undefined;
  return fault(
    'GUARD_RESOLUTION_ERROR',
    `The check ${quote(step.name)} applies to this run, but would be skipped because ${quote(optional)} was. Make it depend on a step that always runs, or add the condition of ${quote(optional)} to its own 'when'.`,
  );
}
