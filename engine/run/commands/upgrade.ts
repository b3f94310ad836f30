import { orFault } from '../../base/errors/workflow-error.ts';
import type { Identity } from '../../base/identity.ts';
import { quote, shortHash } from '../../base/wording.ts';
import { eventOf } from '../../definition/workflow/defaults.ts';
import type { Step } from '../../definition/workflow/step.ts';
import type { Workflow } from '../../definition/workflow/workflow.ts';
import type { Outcome } from '../outcome.ts';
import type { Run } from '../run.ts';
import { inProgress, pendingFinalizers, phaseOf, type RunState, stepsWhere } from '../state.ts';
import { assertAtRest, denied } from '../state-checks.ts';
import type { Turn } from '../turn.ts';
import {
  assertApproversKnown,
  assertChecksStand,
  assertNothingBypassed,
  assertOpenGatesSuffice,
} from './upgrade-checks.ts';

/** A claim is ended by the rules of the new definition, so those must be the ones that it was taken under. */
const holdsAlike = (step: Step, next: Step | undefined): boolean =>
  eventOf(step.spec.wait) === eventOf(next?.spec.wait) &&
  !step.forEach === !next?.forEach &&
  step.spec.call === next?.spec.call &&
  step.gated === next?.gated &&
  step.asksFirst === next.asksFirst;

/** Pins an open or failed run to another definition, in which all that it has started must still make sense. */
export function upgradeRun(turn: Turn, by: Identity, next: Workflow): Outcome {
  const { run } = turn;
  const { state, workflow: current } = run;
  if (state.ending && phaseOf(state) !== 'failed')
    throw denied(`The run is ${phaseOf(state)}. Only an open or failed run can be upgraded.`);
  const fields = { data: { previous_definition_hash: current.hash, definition_hash: next.hash } };
  if (next.hash === current.hash)
    return { summary: 'The run already follows the current definition.', fields };
  assertAtRest(state);
  assertSubjectKept(state, next);

  const differs = (step: string) =>
    next.steps.get(step)?.kind !== run.step(step).kind ||
    next.steps.get(step)?.queue !== run.step(step).queue;
  const underWay = inProgress(state).map(({ ref }) => ref.step);
  const started = [
    ...underWay,
    ...stepsWhere(state, ({ status }) => status !== 'skipped'),
    ...pendingFinalizers(state),
  ];
  const lost = started.find(differs);
  if (lost !== undefined) {
    throw denied(
      `The run has started the ${run.step(lost).kind} step ${quote(lost)}, which the current definition lacks or has as another kind.`,
    );
  }
  const reshaped = underWay.find((name) => !holdsAlike(run.step(name), next.steps.get(name)));
  if (reshaped !== undefined) {
    throw denied(
      `Step ${quote(reshaped)} is in progress, and the current definition changes what it waits for or calls, or whether it has a list or a gate.`,
    );
  }
  assertLoopsAndUndosKept(run, next, started);
  const skipped = stepsWhere(state, ({ status }) => status === 'skipped');
  const staying = stepsWhere(state, () => true).filter((step) => !differs(step));
  assertNothingBypassed(run, next, new Set(staying), [...underWay, ...staying]);
  assertChecksStand(run, next, staying);
  assertOpenGatesSuffice(run, next);
  assertApproversKnown(run, next);
  const dropped = [
    ...skipped.filter(differs),
    // The new definition may make an offered step wait again, so its clock starts anew when it is next offered.
    ...[...state.live].flatMap(({ key, clock, stage }) => (clock && stage.name !== 'listing' ? key : [])),
  ];
  run.workflow = next;
  turn.record(
    'run_upgraded',
    { definition_hash: next.hash, workflow_version: next.definition.version, dropped },
    by,
  );

  return {
    summary: `The run now follows version ${next.definition.version} (${shortHash(next.hash)}) of its workflow.`,
    fields,
  };
}

/** A run keeps its subject, so it must not follow a definition that counts on its holding another. */
function assertSubjectKept({ subject, started }: RunState, next: Workflow): void {
  if (next.onConflict === 'allow' || orFault(() => next.subjectOf(started.data.params.value)) === subject)
    return;
  const held = subject === undefined ? 'no subject' : `the subject ${quote(subject)}`;
  throw denied(
    `The run has ${held}, and the current definition gives it another, which a second run may hold. Start a new run.`,
  );
}

/** A loop's conditions and limits may change while it runs, but not its steps. */
function assertLoopsAndUndosKept({ state, workflow }: Run, next: Workflow, started: string[]): void {
  const loopOf = ({ steps }: Workflow, step: string) =>
    steps
      .get(step)
      ?.loop?.steps.map(({ name }) => name)
      .sort()
      .join();
  const resting = [...state.live].flatMap(({ key, stage }) => (stage.name === 'resting' ? key : []));
  const moved = [...started, ...resting, ...state.earlierPasses.keys()].find(
    (step) => loopOf(workflow, step) !== loopOf(next, step),
  );
  if (moved !== undefined)
    throw denied(
      `Step ${quote(moved)} has started, and the current definition changes which steps repeat with it. Start a new run.`,
    );
  const lost = [...state.undos.values()].find(({ ref }) => !next.steps.get(ref.step)?.undo);
  if (lost)
    throw denied(
      `The run is undoing step ${quote(lost.ref.step)}, which has no 'compensate' in the current definition.`,
    );
}
