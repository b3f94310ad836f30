import { expect, it } from 'vitest';
import { ADMIN, agent, auto, gated, skipKinds, started } from '../../support/simulated-run.ts';

const fragile = agent({
  output_schema: { type: 'object', required: ['ok'] },
  validation_exhaustion: { threshold: 1 },
});

it.each(['all_done', 'one_failed'])(
  'holds an effect under %s until the gate before it is decided',
  async (trigger_rule) => {
    const run = await started({
      review: gated(),
      side: fragile,
      join: auto({ depends_on: ['review', 'side'] }),
      pay: auto({ depends_on: ['join', 'side'], trigger_rule, handler: 'ok' }),
    });
    await run.answer('side');
    await run.answer('review');
    expect((await run.choose('reject')).run_phase).toBe('aborted');
    expect(run.calls).toEqual([]);
  },
);

it('holds an effect for a second gate when the first was not passed', async () => {
  const run = await started({
    first: { ...fragile, trust: 'human_confirmed' },
    second: gated(),
    join: auto({ depends_on: ['first', 'second'] }),
    pay: auto({ depends_on: 'join', trigger_rule: 'all_done', handler: 'ok' }),
  });
  await run.answer('first');
  expect(run.calls).toEqual([]);
});

it.each([
  ['the gate', { review: gated({ depends_on: ['optional', 'assess'] }) }],
  [
    'a step before it',
    { join: auto({ depends_on: ['optional', 'assess'] }), review: gated({ depends_on: 'join' }) },
  ],
])('does not take a gate for optional because %s was ruled out before a failure came', async (_, middle) => {
  const run = await started({
    optional: auto({ when: 'run.params.wanted == true' }),
    assess: fragile,
    ...middle,
    pay: auto({ depends_on: 'review', trigger_rule: 'none_failed', handler: 'ok' }),
  });
  await run.answer('assess');
  expect(skipKinds(await run.record()).pay).toBe('check_not_passed');
  expect(run.calls).toEqual([]);
});

it('does not skip a step for a lesser reason while a resumed check is undecided', async () => {
  const run = await started({
    review: { ...fragile, trust: 'human_confirmed' },
    report: { ...fragile, depends_on: 'review', trigger_rule: 'all_done' },
    file: auto({ depends_on: 'report' }),
    side: auto(),
    pay: auto({ depends_on: ['side', 'file'], trigger_rule: 'one_success', handler: 'ok' }),
  });
  await run.answer('review');
  await run.answer('report');
  await run.call('resume', { from: 'review' }, { by: ADMIN });
  await run.answer('review', { other: true });
  expect(skipKinds(await run.record()).pay).toBe('check_not_passed');
  expect(run.calls).toEqual([]);
});
