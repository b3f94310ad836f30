import { expect, it } from 'vitest';
import { noticesOf } from '../../../engine/views/notices/notice.ts';
import { ADMIN, agent, auto, compile, started, transient } from '../../support/simulated-run.ts';

const waiting = auto({ wait: { event: 'paid' } });
const retrying = auto({ handler: 'flaky', retry: { max_attempts: 2, base_delay_ms: 60_000 } });

async function upgrade(from, to) {
  const run = await started({ work: from }, { code: { flaky: () => transient() } });
  const next = compile({ work: to });
  run.workflows.set(next.hash, next);
  return run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
}

it.each([
  ['another event', waiting, auto({ wait: { event: 'settled' } })],
  ['a time', waiting, auto({ wait: { seconds: 5 } })],
  ['a list', waiting, auto({ for_each: { items: 'run.params.list' } })],
  ['a gate', retrying, { ...retrying, trust: 'human_reviewed' }],
])('refuses an upgrade that gives a step in progress %s', async (_, from, to) => {
  expect((await upgrade(from, to)).error_code).toBe('STATE_TRANSITION_DENIED');
});

it('takes an upgrade that leaves a waiting step its event', async () => {
  expect((await upgrade(waiting, { ...waiting, description: 'Reworded.' })).status).toBe('ok');
});

it('takes the answers to an open list, though an upgrade gave it a false precondition', async () => {
  const work = agent({ for_each: { items: 'run.params.list' } });
  const run = await started({ work }, { params: { list: [1], no: false } });
  const next = compile({ work: { ...work, preconditions: ['run.params.no == true'] } });
  run.workflows.set(next.hash, next);
  await run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
  expect((await run.answer('work', {}, { item: 0 })).run_phase).toBe('completed');
});

it('takes no answer to a list that a false precondition keeps shut', async () => {
  const work = agent({ for_each: { items: 'run.params.list' }, preconditions: ['run.params.no == true'] });
  const run = await started({ work }, { params: { list: [1], no: false } });
  expect((await run.answer('work', {}, { item: 0 })).status).toBe('blocked');
});

it('takes an upgrade that drops a step which a late timer blocks in the same write', async () => {
  const [work, other] = [auto({ wait: { seconds: 5 } }), agent()];
  const after = agent({ depends_on: 'work', preconditions: ['run.params.no == true'] });
  const run = await started({ work, other, after }, { params: { no: false } });
  const notices = [];
  run.jobs = () => [{ store: (turn) => notices.push(...noticesOf(turn)) }];
  run.crash();
  run.now += 60_000;
  const next = compile({ work, other });
  run.workflows.set(next.hash, next);
  expect((await run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN })).status).toBe('ok');
  expect(notices).toEqual([]);
});
