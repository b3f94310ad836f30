import {
  callOf,
  childrenOf,
  effectsOf,
  endingOf,
  entriesOf,
  hasCompleted,
  isAbout,
  isUndone,
  isVoided,
  taskOf,
  wasResumed,
} from './reading.ts';

// Guarantees about each run of a family, once faults have stopped and everyone has done their part.

export function everyFamilyEnds(run, world) {
  const ending = endingOf(run.log);
  if (!ending) return `${world.nameOf(run)} is still open`;
  const owesFinalizer = ending.data.finalizers && entriesOf(run.log, 'finalizer_voided').length === 0;
  if (owesFinalizer && !effectsOf(run, 'tidy', world).some(({ logLength }) => logLength > ending.seq))
    return `the finalizer of ${world.nameOf(run)} never ran`;
}

/** It goes by what really happened, whether or not the run heard of it. */
export function allThatWasDoneIsUndone(run, world) {
  const { log } = run;
  if (!endingOf(log) || hasCompleted(log)) return;
  const done = [
    ...effectsOf(run, 'act', world)
      .filter(({ result }) => result.kind === 'success')
      .map(({ step, item, pass }) => ({ step, item, task: taskOf({ step, item, pass }) })),
    // A child that an admin resumed after its parent gave it up is that admin's to see to.
    ...childrenOf(run, world)
      .filter((child) => hasCompleted(child.log) && !wasResumed(child))
      .map((child) => callOf(child, run)),
  ];
  const seenTo = entriesOf(log.slice(0, endingOf(log).seq), 'effect_acknowledged', 'step_reclaimed');
  const left = done.find(
    (work) =>
      world.stepsOf(run)[work.step].compensate &&
      !isUndone(run, work.task, world) &&
      !isVoided(log, work.task) &&
      !seenTo.some((entry) => isAbout(entry, work)),
  );
  if (left) return `${left.task} of ${world.nameOf(run)} was never undone`;
}
