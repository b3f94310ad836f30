import { definedOnly } from '../../base/json.ts';
import { clip, count, quote } from '../../base/wording.ts';
import { ARM_PHASES, namesItsCause } from '../../run/log/seal.ts';
import type { Run } from '../../run/run.ts';
import { phaseOf, settledSteps, settlementOf } from '../../run/state.ts';
import type { Gate } from '../../run/task-state.ts';
import { type Exchange, signatureOf } from '../transcript/exchange.ts';
import type { Transcript } from '../transcript/transcript.ts';
import { about, type Difference, describeChanges, shown } from './difference.ts';

/** The recorded run, and the same run on the new definition. */
export interface Pair {
  before: Transcript;
  after: Transcript;
  /** Whether the new run is past the work of this exchange, so that what it has not done it would never do. */
  isPast(exchange: Exchange): boolean;
}

const placeOf = ({ task: { step, item, undo }, pass }: Exchange) =>
  JSON.stringify([step.name, item, undo !== undefined, pass]);

/** Pairs off those with the same key, in order, and gives the pairs and what is left of each side. */
function pairOff(before: Exchange[], after: Exchange[], keyOf: (exchange: Exchange) => string) {
  const waiting = new Map<string, Exchange[]>();
  for (const exchange of before)
    waiting.set(keyOf(exchange), [...(waiting.get(keyOf(exchange)) ?? []), exchange]);
  const pairs: [Exchange, Exchange][] = [];
  const added = after.filter((exchange) => {
    const earlier = waiting.get(keyOf(exchange))?.shift();
    if (earlier) pairs.push([earlier, exchange]);
    return !earlier;
  });
  return { pairs, added, dropped: [...waiting.values()].flat() };
}

const distinct = (exchanges: Exchange[], keyOf: (exchange: Exchange) => string) => [
  ...new Map(exchanges.map((exchange) => [keyOf(exchange), exchange])).values(),
];

/** The calls that can change something outside. A retry is the same write again. */
const writesOf = ({ exchanges }: Transcript): Exchange[] =>
  distinct(
    exchanges.filter(
      ({ task: { step }, question }) =>
        'attempt' in question && (!step.service || step.writesWith(question.attempt.data.input)),
    ),
    (exchange) => placeOf(exchange) + signatureOf(exchange),
  );

const requestIn = ({ question }: Exchange) =>
  'request' in question ? definedOnly({ ...question.request }) : {};

export function writeDifferences({ before, after, isPast }: Pair): Difference[] {
  const rest = pairOff(
    writesOf(before),
    writesOf(after),
    (exchange) => placeOf(exchange) + signatureOf(exchange),
  );
  const moved = pairOff(rest.dropped, rest.added, signatureOf);
  const { pairs, added, dropped } = pairOff(moved.dropped, moved.added, placeOf);
  const call = (exchange: Exchange) => {
    const { target, input } = requestIn(exchange);
    return `${target} with ${shown(input)}`;
  };
  return [
    ...pairs.map(([earlier, later]) => {
      const changes = describeChanges(requestIn(earlier), requestIn(later));
      return about(later, 'write_changed', `${later.task.title} would make another call: ${changes}.`);
    }),
    ...added.map((write) =>
      about(write, 'write_added', `${write.task.title} would now call ${call(write)}.`),
    ),
    ...dropped
      .filter(isPast)
      .map((write) =>
        about(write, 'write_dropped', `${write.task.title} would no longer call ${call(write)}.`),
      ),
  ];
}

function outcomeOf({ closed }: Gate): string | undefined {
  if (closed?.type !== 'gate_expired') return closed && `be answered ${quote(closed.data.choice)}`;
  return closed.data.choice === undefined ? 'expire' : `expire to ${quote(closed.data.choice)}`;
}

export function gateDifferences({ before, after, isPast }: Pair): Difference[] {
  // The last opening stands for all the rounds of a gate.
  const gatesOf = ({ exchanges }: Transcript) =>
    distinct(
      exchanges.filter(({ question }) => question.kind === 'gate'),
      placeOf,
    );
  const { pairs, added, dropped } = pairOff(gatesOf(before), gatesOf(after), placeOf);
  return [
    ...added.map((gate) => about(gate, 'gate_added', `The gate of ${gate.task} would now open.`)),
    ...dropped
      .filter(isPast)
      .map((gate) => about(gate, 'gate_dropped', `The gate of ${gate.task} would no longer open.`)),
    // A higher quorum shows as a missing decision, but a lower one would only leave decisions unused.
    ...pairs.flatMap((pair) => {
      const [was = 1, is = 1] = pair.map(({ question }) =>
        question.kind === 'gate' ? question.gate.opened.data.quorum : undefined,
      );
      if (is >= was) return [];
      return about(
        pair[1],
        'gate_changed',
        `The gate of ${pair[1].task} would need ${count(is, 'approval')}, and not ${was}.`,
      );
    }),
    ...pairs.flatMap((pair) => {
      const [was, is] = pair.map(({ question }) =>
        question.kind === 'gate' ? outcomeOf(question.gate) : undefined,
      );
      if (is === undefined || is === was) return [];
      return about(
        pair[1],
        'gate_changed',
        `The gate of ${pair[1].task} would ${is}, and not ${was ?? 'stay open'}.`,
      );
    }),
  ];
}

/** The phase, and the step to blame if it is not a good one. */
function endingOf({ state }: Run): string {
  const { arm, step } = state.ending?.data ?? {};
  if (!arm || ARM_PHASES[arm] === 'completed') return phaseOf(state);
  const failed = settledSteps(state).filter(
    ([name, { status }]) => status === 'failed' && !state.ledger.has(name),
  );
  const steps = namesItsCause(arm) ? (step ?? []) : failed.map(([name]) => name).sort();
  const names = [steps].flat().map(quote).join(', ');
  return names ? `${phaseOf(state)} at ${names}` : phaseOf(state);
}

export function endingDifferences({ before: { run: before }, after: { run: after } }: Pair): Difference[] {
  const [was, is] = [endingOf(before), endingOf(after)];
  const { reason, output } = after.state.ending?.data ?? {};
  if (was !== is) {
    const [block] = after.state.ending ? [] : after.scheduler.blocked.values();
    const why = phaseOf(after.state) === 'completed' ? '' : clip(block?.refusal ?? reason ?? '', 300);
    const fate = after.state.ending ? `end ${is}` : `stay ${is}`;
    return [{ kind: 'ending_changed', message: `The run was ${was}, and would ${fate}. ${why}`.trim() }];
  }
  const recorded = before.state.ending?.data.output;
  const changes = recorded && describeChanges(recorded.value, output?.value, 'output');
  return changes ? [{ kind: 'output_changed', message: `The run's ${changes}.` }] : [];
}

export const stepDifferences = ({ before, after }: Pair): Difference[] =>
  settledSteps(after.run.state).flatMap(([step, { status }]) => {
    const was = settlementOf(before.run.state, step)?.status;
    if (was === undefined || was === status) return [];
    return { kind: 'step_changed', step, message: `Step ${quote(step)} was ${was}, and would be ${status}.` };
  });
