import { canonicalJson } from '../../base/json.ts';
import { quote } from '../../base/wording.ts';
import type { Workflow } from '../../definition/workflow/workflow.ts';
import { isUnknownPerson, keepsApproversApart, votersIn } from '../approvers.ts';
import { RunContext } from '../context.ts';
import { type ConditionField, judgeField } from '../data/conditions.ts';
import { scopeOf } from '../data/scope.ts';
import type { Run } from '../run.ts';
import { inProgress, openGates, settlementOf } from '../state.ts';
import { denied } from '../state-checks.ts';
import { Task } from '../task.ts';

// An upgraded run must not seem to have passed a check of the new definition that it never met.

/** What has started cannot wait for a step that the new definition puts before it, so later steps would not either. */
export function assertNothingBypassed(run: Run, next: Workflow, settled: Set<string>, begun: string[]): void {
  const unsettled = next.graph.filter(({ name }) => !settled.has(name));
  for (const name of begun) {
    const [before, after] = [run.step(name), next.steps.get(name)];
    if (after?.gated && !before.gated && settlementOf(run.state, name)?.status === 'completed')
      throw denied(
        `Step ${quote(name)} has completed, so the gate that the current definition gives it would never open. Start a new run.`,
      );
    const bypassed = unsettled.find((earlier) => {
      if (!after?.follows(earlier)) return false;
      // A step can be skipped before all its ancestors have settled.
      const known = run.workflow.steps.get(earlier.name);
      return !known || !before.follows(known) || earlier.isCheck !== known.isCheck;
    });
    if (bypassed)
      throw denied(
        `The current definition puts step ${quote(bypassed.name)} before step ${quote(name)}, which has already started or settled, so the run would go on without it. Start a new run, or put ${quote(bypassed.name)} before a step that is still to come.`,
      );
  }
}

/** A settled check is not put again, so the run must not have got by on conditions that would now stop it. */
export function assertChecksStand(run: Run, next: Workflow, settled: string[]): void {
  const moved = new RunContext(run.state, next, run.capabilities);
  const verdicts = (on: RunContext, name: string, field: ConditionField) => {
    const step = on.step(name);
    return judgeField(on.workflow.definition, step, field, scopeOf(on, new Task(step)));
  };
  const isEdited = (name: string, field: 'when' | 'abort_unless') =>
    canonicalJson(run.step(name).spec[field] ?? []) !== canonicalJson(moved.step(name).spec[field] ?? []);

  for (const name of settled) {
    const { isCheck, kind } = moved.step(name);
    const settlement = settlementOf(run.state, name);
    if (
      kind === 'guard' &&
      settlement?.status === 'completed' &&
      isEdited(name, 'abort_unless') &&
      !verdicts(moved, name, 'abort_unless').every(({ passed }) => passed)
    )
      throw denied(
        `The run has passed the guard ${quote(name)}, and would not pass it in the current definition. Abort the run, or let it finish as it is.`,
      );
    if (
      isCheck &&
      settlement?.status === 'skipped' &&
      settlement.detail.kind === 'when_false' &&
      isEdited(name, 'when') &&
      verdicts(moved, name, 'when').every(({ passed, undecided }) => passed || undecided)
    )
      throw denied(
        `The run has skipped the check ${quote(name)}, which the current definition would not skip, so the run would go on without it. Start a new run.`,
      );
  }
}

/** A gate's rules are fixed when it opens, so the definition must not seem to hold it to stricter ones. */
export function assertOpenGatesSuffice(run: Run, next: Workflow): void {
  for (const { ref, stage } of inProgress(run.state)) {
    if (stage.name !== 'at_gate') continue;
    const [was = {}, is = {}] = [run.step(ref.step).spec.gate, next.steps.get(ref.step)?.spec.gate];
    const isStricter =
      (is.quorum ?? 1) > (was.quorum ?? 1) ||
      is.exclude?.some((name) => !was.exclude?.includes(name)) ||
      (is.approvers && !was.approvers?.every((name) => is.approvers?.includes(name)));
    if (isStricter)
      throw denied(
        `The gate of step ${quote(ref.step)} is open and keeps its rules, but the current definition is stricter about who decides. Upgrade once it has closed, or start a new run.`,
      );
  }
}

/** `$earlier_approvers` counts on every gate of the run and its children knowing who answers. */
export function assertApproversKnown(run: Run, next: Workflow): void {
  if (!next.keepsApproversApart || keepsApproversApart(run)) return;
  const { state, capabilities } = run;
  const rule = "The current definition excludes '$earlier_approvers'";
  if (votersIn(state).some((by) => isUnknownPerson(by, capabilities)))
    throw denied(`${rule}, and the run does not know who answered one of its gates. Start a new run.`);
  if (openGates(state).length > 0 || state.unsettledChildren.size > 0)
    throw denied(
      `${rule}, which an open gate or child of the run would not heed. Upgrade once those have ended, or start a new run.`,
    );
}
