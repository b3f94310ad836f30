import { describe, expect, it, vi } from 'vitest';
import {
  agent,
  auto,
  caller,
  gated,
  never,
  offered,
  START,
  skipKinds,
  started,
} from '../../support/simulated-run.ts';

describe('a wait for a time', () => {
  it('holds no call and no slot, and sleeps until it is over', async () => {
    const run = await started({
      pause: auto({ wait: { seconds: 3600 } }),
      next: agent({ depends_on: 'pause' }),
    });
    expect([run.now, offered(run.reply)]).toEqual([START, ['get_run_state']]);
    expect((await run.answer('pause')).status).toBe('blocked');
    await run.pass(1000);
    expect(run.alarmAt).toBe(START + 3_600_000);
    run.crash();
    await run.pass(3_599_000);
    expect(await run.state({ includeOutputs: true })).toMatchObject({
      completed_steps: ['pause'],
      outputs: { pause: {} },
    });
  });
});

describe('a wait for an event', () => {
  const steps = {
    order: agent(),
    paid: auto({
      depends_on: 'order',
      wait: { event: 'payment', timeout_seconds: 60 },
      input_schema: { type: 'object', required: ['amount'] },
    }),
    ship: agent({ depends_on: 'paid', prompt: 'Paid {{ context.resources.paid.amount }}' }),
  };
  const send = (run, body, name = 'payment') =>
    run.call('sendEvent', { name, body }, { by: caller('shop', ['sender']) });

  it('completes with a body that fits, and tells the sender nothing of the run', async () => {
    const run = await started(steps);
    await run.answer('order');
    expect((await send(run, {})).error_code).toBe('VALIDATION_INPUT_SCHEMA');
    expect((await send(run, {}, 'refund')).error_code).toBe('STEP_NOT_FOUND');
    const reply = await send(run, { amount: 5 });
    expect(reply).toMatchObject({ status: 'ok', next_actions: [] });
    expect(JSON.stringify(reply)).not.toMatch(/ship|late|discarded/);
    expect((await run.state()).next_actions[0].prompt).toBe('Paid 5');
  });

  it('keeps one that comes early, and the first one stands', async () => {
    const run = await started(steps);
    const { run_version } = await send(run, { amount: 5 });
    expect(await send(run, { amount: 9 })).toMatchObject({ deduped: true, discarded: true, run_version });
    run.crash();
    expect((await run.answer('order')).next_actions[0].prompt).toBe('Paid 5');
  });

  it('tells the sender that it came after the time limit', async () => {
    const run = await started({
      ...steps,
      cancel: agent({ depends_on: 'paid', trigger_rule: 'one_failed' }),
    });
    await run.answer('order');
    await run.pass(60_000);
    expect(await send(run, { amount: 5 })).toMatchObject({ status: 'ok', deduped: false, late: true });
  });

  it('fails at its time limit', async () => {
    const run = await started(steps);
    await run.answer('order');
    await run.pass(60_000);
    expect((await run.record()).terminal_reason).toContain("no 'payment' event within 60 s");
    expect((await send(run, { amount: 5 })).error_code).toBe('STATE_RUN_TERMINAL');
  });
});

describe('a wait for the rate limiter', () => {
  const services = { api: { adapter: 'ok', rate_limit: { requests_per_second: 2 } } };
  const paced = (admit, { wait, ...fields } = {}) =>
    started(
      { call: auto({ uses_service: 'api', service_method: 'create', ...fields }) },
      { services, admit, wait },
    );
  const admitLater = ({ slotAt }) =>
    slotAt ? { kind: 'admitted' } : { kind: 'deferred', until: START + 30_000 };

  it("is an alarm within the attempt, and is no crash's concern", async () => {
    const admit = vi.fn(admitLater);
    const run = await paced(admit);
    run.crash();
    await run.pass(10_000);
    expect(admit.mock.calls).toEqual([
      [{ service: 'api', perSecond: 2, burst: 1 }],
      [{ service: 'api', perSecond: 2, burst: 1, slotAt: START + 30_000 }],
    ]);
    expect((await run.record()).evidence).toMatchObject([{ status: 'success', duration_ms: 30_000 }]);
  });

  it("ends at the step's time limit", async () => {
    expect((await paced(admitLater, { timeout_seconds: 5 })).reply.error_code).toBe('STEP_TIMEOUT');
  });

  it.each([
    ['in memory', never],
    ['on an alarm', admitLater],
  ])('%s needs no operator after an outage, however long', async (_, admit) => {
    const run = await paced(admit, { wait: false, timeout_seconds: 60 });
    await run.pass(0);
    run.admit = () => ({ kind: 'admitted' });
    run.crash();
    run.now += 3_600_000;
    await run.pass(0);
    expect(run.calls).toHaveLength(1);
    expect(await run.record()).toMatchObject({ run_phase: 'completed', evidence: [{ status: 'success' }] });
  });

  it('leaves no doubt when the run ends during it', async () => {
    const run = await paced(never, { wait: false });
    await run.call('abandon', {});
    await run.pass(2000);
    expect(run.reports.at(-1)).toMatchObject({ run_phase: 'abandoned' });
    expect([run.reports.at(-1).stuck, run.calls]).toEqual([undefined, []]);
  });
});

describe("a step's own idempotency key", () => {
  const steps = { pay: auto({ handler: 'ok', idempotency_key: 'refund-{{ run.params.ticket }}' }) };
  const keyFor = async (ticket) =>
    (await started(steps, { params: { ticket } })).calls[0].context.idempotency_key;

  it('holds across runs, and is hashed if no header could carry it', async () => {
    expect(await keyFor('T-1')).toBe('refund-T-1');
    expect(await keyFor('Grüße\r\nX: y')).toMatch(/^[0-9a-f]{64}$/);
  });

  it('fails the step before it calls out when a value is missing', async () => {
    const run = await started(steps);
    expect([run.reply.error_code, run.calls]).toEqual(['VALIDATION_EMPTY_VALUE', []]);
  });
});

describe('the join after an optional gate', () => {
  const steps = {
    propose: agent({
      input_schema: { type: 'object', required: ['amount'], properties: { unusual: { type: 'boolean' } } },
      validation_exhaustion: { threshold: 1 },
    }),
    review: gated({ depends_on: 'propose', when: [{ any: ['propose.amount > 200', 'propose.unusual'] }] }),
    pay: auto({ depends_on: ['propose', 'review'], trigger_rule: 'none_failed_min_one_success' }),
  };

  it.each([
    [{ amount: 5 }, { review: 'when_false' }],
    [{ amount: 5, unusual: true }, {}],
    [{}, { review: 'trigger_rule_unsatisfiable', pay: 'trigger_rule_unsatisfiable' }],
  ])('after %j skips %j', async (answer, skips) => {
    const run = await started(steps);
    await run.answer('propose', answer);
    expect(skipKinds(await run.record())).toEqual(skips);
  });
});
