import { clip, quote, quoteList } from '../../../base/wording.ts';
import { type Condition, conditionPaths } from '../../../language/expression/condition.ts';
import { itemsPath } from '../../../language/expression/path.ts';
import type { Ancestry } from '../ancestry.ts';
import {
  affirmativeChoice,
  comparesChoice,
  doesWork,
  effectiveChoices,
  gatesIn,
  onwardChoices,
} from '../choices.ts';
import { isGated, writeName, writes } from '../defaults.ts';
import type { Draft, DraftStep } from '../draft.ts';
import { RULES } from '../trigger-rules.ts';
import { literalOf } from './comparisons.ts';
import { checkCorrections } from './corrections.ts';
import { findExclusive, type Test, testOf } from './exclusion.ts';
import type { FileReads, Reads } from './expressions.ts';
import { noteSharedEvents } from './wait.ts';

type ReadsByStep = Map<string, Reads>;

/** Checks how the steps fit together. It needs a workflow with no errors. */
export function checkFlow(draft: Draft, ancestry: Ancestry, file: FileReads): void {
  const reads = file.byStep;
  const steps = ancestry.order.flatMap((name) => draft.steps.get(name) ?? []);
  const completed = mustHaveCompleted(steps, ancestry);
  checkChoicesRead(steps, ancestry, reads);
  checkCorrections(draft, ancestry, file);
  checkFailedItems(steps, ancestry, reads);
  checkJoins(steps, ancestry, completed, reads);
  checkBypasses(steps, ancestry, completed, reads);
  noteWritesBesideGates(steps, ancestry);
  noteHandledFailures(steps, ancestry);
  noteSharedEvents(steps, ancestry);
  noteSharedContext(draft, reads);
}

const needsAll = ({ fields }: DraftStep) => (fields.trigger_rule ?? 'all_success') === 'all_success';

const union = (steps: string[] | undefined, sets: Map<string, bigint>) =>
  (steps ?? []).reduce((all, name) => all | (sets.get(name) ?? 0n), 0n);

const common = (sets: bigint[]) => sets.reduce((all, set) => all & set, sets[0] ?? 0n);

/** For each step, the set of those that are sure to have completed if it has. */
function mustHaveCompleted(steps: DraftStep[], ancestry: Ancestry): Map<string, bigint> {
  const completed = new Map<string, bigint>();
  for (const step of steps) {
    const { depends_on: dependencies = [], trigger_rule: rule = 'all_success' } = step.fields;
    let before = 0n;
    if (needsAll(step)) before = union(dependencies, completed);
    else if (RULES[rule].needs === 'completed')
      before = common(dependencies.map((name) => completed.get(name) ?? 0n));
    completed.set(step.name, ancestry.bitOf(step.name) | before);
  }
  return completed;
}

/** Sluice cannot know that `deny` means no, so the author must say, or test the choice before any work follows. */
function checkChoicesRead(steps: DraftStep[], ancestry: Ancestry, reads: ReadsByStep): void {
  const inDoubt = steps.filter(
    ({ fields }) => isGated(fields) && !fields.gate?.stop_on && onwardChoices(fields).length > 1,
  );
  /** For each step, the gates in doubt that reach it by a path on which no condition compares their choice. */
  const unread = new Map<string, bigint>();
  const doubtful = inDoubt.reduce((all, { name }) => all | ancestry.bitOf(name), 0n);
  const gatesComparedBy = (conditions: Condition[] = []) =>
    conditions
      .flatMap((condition) =>
        gatesIn(conditionPaths(condition)).filter((gate) => comparesChoice(condition, gate)),
      )
      .reduce((all, gate) => all | ancestry.bitOf(gate), 0n);
  let [refused, read] = [0n, 0n];
  for (const gate of inDoubt.filter(({ fields }) => fields.gate?.before)) {
    refuseUnreadChoice(gate, gate.name);
    refused |= ancestry.bitOf(gate.name);
  }
  for (const step of inDoubt.length > 0 ? steps : []) {
    const { conditions, until } = reads.get(step.name) ?? {};
    const [before, after] = [gatesComparedBy(conditions), gatesComparedBy(until)];
    const reaching = union(step.fields.depends_on, unread) & ~before;
    read |= before | after;
    unread.set(step.name, (reaching | (doubtful & ancestry.bitOf(step.name))) & ~after);
    if (!doesWork(step.fields) || (reaching & ~refused) === 0n) continue;
    for (const gate of inDoubt)
      if (reaching & ~refused & ancestry.bitOf(gate.name)) refuseUnreadChoice(gate, step.name);
    refused |= reaching;
  }
  const closing = steps.find(({ fields }) => fields.on_outcome?.includes('complete'));
  for (const gate of inDoubt)
    if (closing && !((read | refused) & ancestry.bitOf(gate.name))) refuseUnreadChoice(gate, closing.name);
}

function refuseUnreadChoice({ name, place, fields }: DraftStep, follower: string): void {
  const [yes = '', onward] = [affirmativeChoice(fields), onwardChoices(fields)];
  const others = effectiveChoices(fields).filter(
    (choice) => choice !== yes && choice !== fields.gate?.revise?.choice,
  );
  const fix = `Under 'gate', name the choices that mean no, as in "stop_on: [${clip(others.join(', '))}]", or write "stop_on: []" if none does.`;
  const message =
    follower === name
      ? `The step's call would be made after each of ${quoteList(onward)}. ${fix}`
      : `Step ${quote(follower)} would run after each of ${quoteList(onward)}, since no condition before it reads ${quote(`${name}.choice`)}. ${fix} Or test the choice, as in "when: ${name}.choice == ${quote(yes)}".`;
  place.at('gate', 'choices').refuse(message, { code: 'GATE_CHOICE_UNREAD' });
}

function checkJoins(
  steps: DraftStep[],
  ancestry: Ancestry,
  completed: Map<string, bigint>,
  reads: ReadsByStep,
): void {
  const byPath = new Map<string, (Test & { index: number })[]>();
  for (const [index, { name }] of steps.entries()) {
    for (const test of reads.get(name)?.when.flatMap((clause) => testOf(name, clause)) ?? []) {
      const tests = byPath.get(test.path) ?? [];
      tests.push({ index, ...test });
      byPath.set(test.path, tests);
    }
  }
  const contested = [...byPath.values()].filter(findExclusive);
  for (const step of steps) {
    const { depends_on: dependencies = [] } = step.fields;
    if (!needsAll(step) || dependencies.length < 2) continue;
    const needed = union(dependencies, completed);
    // A branch that implies all the others is no real join.
    if (dependencies.some((name) => completed.get(name) === needed)) continue;
    const isNeeded = steps.map(({ name }) => (needed & ancestry.bitOf(name)) !== 0n);
    for (const tests of contested) {
      const pair = findExclusive(tests.filter(({ index }) => isNeeded[index]));
      if (!pair) continue;
      // If one branch holds both, the fault lies further up.
      const both = ancestry.bitOf(pair[0].step) | ancestry.bitOf(pair[1].step);
      if (dependencies.some((name) => ((completed.get(name) ?? 0n) & both) === both)) continue;
      const branches = pair.map((test) => `${quote(test.step)} (when ${quote(test.text)})`).join(' and ');
      const fix = step.fields.execution === 'guard' ? 'Join them in an auto step first, with' : 'Set';
      step.place
        .at('depends_on')
        .warn(
          'JOIN_NEVER_RUNS',
          `Under 'all_success' the step needs both ${branches}, which exclude each other. ${fix} 'trigger_rule: none_failed_min_one_success', 'one_success' or 'none_failed'.`,
        );
      break;
    }
  }
}

function checkBypasses(
  steps: DraftStep[],
  ancestry: Ancestry,
  completed: Map<string, bigint>,
  reads: ReadsByStep,
): void {
  const checks = steps.filter(({ fields }) => fields.execution === 'guard' || isGated(fields));
  for (const { name, fields, place } of steps) {
    if (fields.trigger_rule !== 'all_done' || !(writes(name, fields) || fields.call)) continue;
    const unsure = ancestry.ancestorsOf(name) & ~answered(reads.get(name), completed);
    const check = checks.find((candidate) => unsure & ancestry.bitOf(candidate.name));
    if (!check) continue;
    place
      .at('trigger_rule')
      .warn(
        'GUARD_CAN_BE_BYPASSED',
        `This '${writeName(fields)}' follows ${quote(check.name)} under 'all_done', so it can run although that check was not passed. Use 'all_success', or test the outcome in 'when'.`,
      );
  }
}

/** A child that was rejected is only a failed item, so a write over the same list would act on it all the same. */
function checkFailedItems(steps: DraftStep[], ancestry: Ancestry, reads: ReadsByStep): void {
  const listOf = ({ fields }: DraftStep) => {
    const { text: _, ...path } = itemsPath(fields.for_each?.items ?? '') ?? {};
    return JSON.stringify(path);
  };
  const lenient = steps.filter(({ fields }) => fields.call && fields.for_each?.on_item_error === 'continue');
  for (const step of steps) {
    const { name, fields, place } = step;
    if (!fields.for_each || !(writes(name, fields) || fields.call)) continue;
    const isRead = (other: string) =>
      reads.get(name)?.uses.some(({ path }) => 'step' in path && path.step === other);
    const check = lenient.find(
      (other) =>
        ancestry.isAncestor(other.name, name) && listOf(other) === listOf(step) && !isRead(other.name),
    );
    if (!check) continue;
    place
      .at('for_each', 'items')
      .refuse(
        `This '${writeName(fields)}' would also be made for the items that ${quote(check.name)} rejected or failed on, since that has 'on_item_error: continue'. Move it into ${quote(check.fields.call ?? '')}, or go over ${quote(`context.resources.${check.name}.results`)}.`,
      );
  }
}

/** The steps that are sure to have completed because a step's `when` asks for a gate's choice. */
function answered(reads: Reads | undefined, completed: Map<string, bigint>): bigint {
  const impliedBy = (test: Condition) =>
    test.comparison?.operator === '==' && literalOf(test) ? union(gatesIn([test.left]), completed) : 0n;
  return (reads?.when ?? []).reduce((all, clause) => all | common(clause.map(impliedBy)), 0n);
}

/** A gate holds only what depends on it, and a forgotten `depends_on` is easy to miss. */
function noteWritesBesideGates(steps: DraftStep[], ancestry: Ancestry): void {
  const gates = steps
    .filter(({ fields }) => isGated(fields) && !fields.gate?.pause_run)
    .map(({ name }) => name);
  for (const { name, fields, place } of steps) {
    if (!writes(name, fields) && !(fields.execution === 'auto' && (fields.handler ?? fields.call))) continue;
    const beside = gates.filter(
      (gate) => gate !== name && !ancestry.isAncestor(gate, name) && !ancestry.isAncestor(name, gate),
    );
    if (beside.length === 0) continue;
    place.note(
      `This ${fields.handler ? 'handler' : `'${writeName(fields)}'`} can run while the gate of ${quoteList(beside)} is open, and whatever the answer. To make it wait, add that step to its 'depends_on', or set 'gate.pause_run: true'.`,
    );
  }
}

/** A step that only reports a failure also handles it, and a run that completes is not undone. */
function noteHandledFailures(steps: DraftStep[], ancestry: Ancestry): void {
  const undoable = steps.filter(({ fields }) => fields.compensate);
  for (const { fields, place } of steps) {
    if (!RULES[fields.trigger_rule ?? 'all_success'].expectsFailure) continue;
    const kept = undoable.find(({ name }) =>
      fields.depends_on?.some((other) => ancestry.isAncestor(name, other)),
    );
    if (!kept) continue;
    place
      .at('trigger_rule')
      .note(
        `If this step completes after a failure, so does the run, and ${quote(kept.name)} is not undone. To report the failure and still undo, make it a finalizer with 'on_outcome: fail'.`,
      );
  }
}

function noteSharedContext({ steps, place }: Draft, reads: ReadsByStep): void {
  const prompts = [...steps.values()].filter(({ fields }) => fields.execution === 'agent' && fields.prompt);
  const uses = new Map<string, number>();
  for (const { name } of prompts) {
    const entries = reads
      .get(name)
      ?.promptPaths.flatMap((path) => (path.root === 'context' ? path.name : []));
    for (const entry of new Set(entries)) uses.set(entry, (uses.get(entry) ?? 0) + 1);
  }
  for (const [entry, used] of uses) {
    if (used < 2 || used * 2 <= prompts.length) continue;
    place
      .at('workflow_context', entry)
      .note(
        `The context entry ${quote(entry)} is in ${used} of ${prompts.length} agent prompts, and is sent in full each time. Quote it only where it is needed.`,
      );
  }
}
