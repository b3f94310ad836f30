import { expect, it } from 'vitest';
import { ADMIN, agent, auto, compile, guard, started } from '../../support/simulated-run.ts';

const payment = ({ limit = 1000, threshold = 600 } = {}) => ({
  limit: guard({ abort_unless: [`run.params.amount <= ${limit}`] }),
  finance: auto({
    depends_on: ['limit'],
    when: `run.params.amount > ${threshold}`,
    trust: 'human_confirmed',
  }),
  pay: agent({ depends_on: ['limit', 'finance'], trigger_rule: 'none_failed_min_one_success' }),
});

async function upgrade(change) {
  const run = await started(payment(), { params: { amount: 500 } });
  const next = compile(payment(change));
  run.workflows.set(next.hash, next);
  return run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
}

it.each([
  [{ limit: 400 }, /passed the guard 'limit'/],
  [{ threshold: 400 }, /skipped the check 'finance'/],
])('refuses an upgrade to %j, whose check would have stopped the run', async (change, reason) => {
  expect(await upgrade(change)).toMatchObject({
    error_code: 'STATE_TRANSITION_DENIED',
    errors: [expect.stringMatching(reason)],
  });
});

it.each([{ limit: 500 }, { limit: 2000 }, { threshold: 500 }, { threshold: 900 }])(
  'takes an upgrade to %j, whose check would have gone the same way',
  async (change) => {
    expect((await upgrade(change)).status).toBe('ok');
  },
);

it('fails no later check when a guard aborts the run', async () => {
  const run = await started(payment(), { params: { amount: 5000 } });
  expect(await run.call('state', {})).toMatchObject({ run_phase: 'aborted', failed_steps: [] });
});

it.each([
  ['refuses', {}, { quorum: 2 }],
  ['refuses', {}, { approvers: ['ada'] }],
  ['refuses', { approvers: ['ada', 'bea'] }, { approvers: ['ada'] }],
  ['refuses', {}, { exclude: ['$starter'] }],
  ['takes', { approvers: ['ada'] }, { approvers: ['ada', 'bea'] }],
  ['takes', { quorum: 2, exclude: ['ada'] }, { message: 'Pay?' }],
])('%s an upgrade of an open gate from %j to %j', async (verdict, from, to) => {
  const steps = (gate) => ({ finance: auto({ trust: 'human_confirmed', gate }) });
  const run = await started(steps(from));
  const next = compile(steps(to));
  run.workflows.set(next.hash, next);
  const { status, errors } = await run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
  expect({ status, errors }).toEqual(
    verdict === 'takes'
      ? { status: 'confirm_required', errors: [] }
      : { status: 'error', errors: [expect.stringContaining('stricter about who decides')] },
  );
});

it.each([
  ['refuses', 'is open', undefined, /open gate or child/],
  ['refuses', 'was answered by an unknown person', 'slack:U9', /does not know who answered/],
  ['takes', 'was answered by a known person', 'ada', undefined],
])('%s an upgrade that adds $earlier_approvers when a gate %s', async (_verdict, _gate, by, reason) => {
  const steps = (gate) => ({
    legal: auto({ trust: 'human_confirmed' }),
    finance: agent({ trust: 'human_confirmed', gate }),
  });
  const run = await started(steps({}));
  if (by) {
    const { gate_id: gateId } = (await run.state()).pending_gate;
    const approver = { ...ADMIN, identity: { ...ADMIN.identity, by } };
    await run.call('answerGate', { gateId, choice: 'approve' }, { by: approver });
  }
  const next = compile(steps({ exclude: ['$earlier_approvers'] }));
  run.workflows.set(next.hash, next);
  const { errors } = await run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
  expect(errors).toEqual(reason ? [expect.stringMatching(reason)] : []);
});
