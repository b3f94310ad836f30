import { describe, expect, test } from 'vitest';
import { fault } from '../../../engine/base/errors/workflow-error.ts';
import { ADMIN, agent, auto, compile, gated, offered, started } from '../../support/simulated-run.ts';

const success = (output) => ({ kind: 'success', output });
const countTo = (last) => ({
  poll: ({ context }) => success({ done: context.pass >= last, n: context.pass }),
});
const poll = (repeat) => auto({ handler: 'poll', repeat: { until: 'poll.done == true', max: 5, ...repeat } });
const passesOf = ({ evidence }, step) =>
  evidence.filter(({ step_id }) => step_id === step).map(({ pass }) => pass);
const send = (run, body, key) => run.call('sendEvent', { name: 'ci', body, key });

describe('a step that polls', () => {
  const after = auto({ handler: 'echo', depends_on: ['poll'], input_map: { n: 'context.resources.poll.n' } });

  test('runs until its condition holds, each pass under its own key, and later steps see the last', async () => {
    const run = await started({ poll: poll(), after }, { code: countTo(3) });
    const record = await run.record();
    expect(record.run_phase).toBe('completed');
    expect(passesOf(record, 'poll')).toEqual([1, 2, 3]);
    expect(new Set(run.calls.map(({ context }) => context.idempotency_key)).size).toBe(4);
    expect(run.calls.at(-1).params).toEqual({ n: 3 });
  });

  test('sleeps between passes, through a crash', async () => {
    const run = await started({ poll: poll({ delay_seconds: 60 }), after }, { code: countTo(3) });
    await run.pass(30_000);
    expect(await run.state()).toMatchObject({ completed_steps: [], run_phase: 'running' });
    expect((await run.answer('poll')).status).toBe('blocked');
    run.crash();
    await run.pass(200_000);
    expect(run.calls.map(({ at }) => at)).toEqual([0, 60_000, 120_000, 120_000]);
  });

  test('fails at max, and a resume makes a new pass and repeats none', async () => {
    const run = await started({ poll: poll({ max: 2 }), after }, { code: countTo(3) });
    expect(run.reply).toMatchObject({ run_phase: 'failed', error_code: 'STEP_REPEAT_EXHAUSTED' });
    await run.call('resume', { from: 'poll' }, { by: ADMIN });
    const record = await run.record();
    expect([record.run_phase, passesOf(record, 'poll')]).toEqual(['completed', [1, 2, 3]]);
  });

  test('reads the pass that reached max, after a resume', async () => {
    const input_map = { n: { $expr: 'has(context.previous.poll.n) ? context.previous.poll.n + 1 : 1' } };
    const run = await started({
      poll: auto({ handler: 'echo', input_map, repeat: { until: 'poll.n == 3', max: 2 } }),
    });
    expect((await run.call('resume', { from: 'poll' }, { by: ADMIN })).run_phase).toBe('completed');
  });

  test('does not take a missing value for one that differs', async () => {
    const run = await started({
      poll: auto({ handler: 'ok', repeat: { until: "poll.state != 'pending'", max: 2 } }),
    });
    expect(run.reply.error_code).toBe('STEP_REPEAT_EXHAUSTED');
  });

  test('that is abandoned while it sleeps goes on after a resume', async () => {
    const run = await started({ poll: poll({ delay_seconds: 60 }) }, { code: countTo(2) });
    await run.call('abandon', {});
    await run.pass(600_000);
    expect(run.calls).toHaveLength(1);
    await run.call('resume', {}, { by: ADMIN });
    await run.pass(60_000);
    expect((await run.record()).run_phase).toBe('completed');
  });

  test('makes 1,000 passes', async () => {
    const run = await started({ poll: poll({ max: 1000 }) }, { code: countTo(1000) });
    expect(run.reply.run_phase).toBe('completed');
  });
});

describe('a loop of several steps', () => {
  const coding = {
    write: agent({ prompt: 'Pass {{ context.pass }}: {{ context.previous.ci.log | default: "none" }}' }),
    beside: auto({ handler: 'echo', depends_on: ['write'], input_map: { v: 'context.resources.write.v' } }),
    ci: auto({
      wait: { event: 'ci' },
      depends_on: ['write'],
      repeat: { from: 'write', until: 'ci.ok == true', max: 200 },
    }),
  };

  test('reads the pass before, and holds back a step that branches off it', async () => {
    const run = await started(coding);
    expect(run.reply.next_actions[0]).toMatchObject({
      prompt: 'Pass 1: none',
      instruction: { call_with: { pass: 1 } },
    });
    await run.answer('write', { v: 1 });
    expect((await send(run, { ok: false, log: 'red' })).next_actions[0].prompt).toBe('Pass 2: red');
    await run.answer('write', { v: 2 });
    expect(run.calls).toEqual([]);
    await send(run, { ok: true });
    expect(run.calls.map(({ params }) => params)).toEqual([{ v: 2 }]);
    expect((await run.record()).run_phase).toBe('completed');
  });

  test('does not take an answer that is sent again for the next pass', async () => {
    const run = await started(coding);
    await send(run, { ok: false });
    await run.answer('write', { v: 1 }, { pass: 1 });
    expect(await run.answer('write', { v: 1 }, { pass: 1 })).toMatchObject({ deduped: true });
    expect((await run.answer('write', { v: 9 }, { pass: 1 })).status).toBe('blocked');
    expect(passesOf(await run.record(), 'write')).toEqual([1]);
  });

  test('discards an event once it has ended, and still knows a repeat', async () => {
    const run = await started({ ...coding, merge: agent({ depends_on: ['ci'] }) });
    await run.answer('write', { v: 1 });
    const replies = [];
    for (const key of ['a', 'b', 'a']) replies.push(await send(run, { ok: true }, key));
    expect(replies.map(({ deduped, discarded, late }) => [deduped, discarded, late])).toEqual([
      [false, undefined, undefined],
      [false, true, undefined],
      [true, undefined, undefined],
    ]);
  });

  test('takes an event for a wait that a resume reopened after the loop had ended', async () => {
    const failures = [false, true, false];
    const build = () =>
      failures.shift() ? { kind: 'failure', error: fault('ENGINE_HANDLER_FAILED', 'No.') } : success({});
    const steps = {
      build: auto({ handler: 'build' }),
      ci: auto({ wait: { event: 'ci' }, depends_on: ['build'] }),
      poll: { ...poll({ from: 'build' }), depends_on: ['ci'], trigger_rule: 'all_done' },
      merge: agent({ depends_on: ['poll'] }),
    };
    const run = await started(steps, { code: { ...countTo(2), build } });
    await send(run, { n: 1 });
    await run.call('abandon', {});
    await run.call('resume', { from: 'build' }, { by: ADMIN });
    const { discarded, late } = await send(run, { n: 2 });
    expect([discarded, late]).toEqual([undefined, undefined]);
    expect((await run.state()).completed_steps).toContain('ci');
  });

  test('takes queued events in order, once for each key, and refuses past 100', async () => {
    const run = await started(coding);
    for (let n = 0; n < 100; n++) expect((await send(run, { ok: n === 2, n }, `k${n}`)).deduped).toBe(false);
    expect((await send(run, { ok: true }, 'k0')).deduped).toBe(true);
    expect((await send(run, {}, 'k100')).error_code).toBe('RESOURCE_QUEUE_FULL');
    await run.answer('write');
    expect((await send(run, {}, 'k100')).deduped).toBe(false);
    await run.answer('write');
    await run.answer('write');
    const { evidence, run_phase } = await run.record();
    expect(evidence.flatMap(({ output_summary }) => output_summary.n ?? [])).toEqual([0, 1, 2]);
    expect(run_phase).toBe('completed');
  });

  test('opens a gate in each pass, and a rejection that ends the loop still stops the payment', async () => {
    const steps = {
      draft: gated({
        gate: { choices: ['approve', 'again', 'reject'], stop_on: ['reject'] },
        repeat: { until: "draft.choice != 'again'", max: 3 },
      }),
      pay: auto({ handler: 'ok', depends_on: ['draft'] }),
    };
    for (const [last, paid] of [
      ['approve', 1],
      ['reject', 0],
    ]) {
      const run = await started(steps);
      await run.answer('draft');
      const first = run.gateId;
      expect(offered(await run.choose('again'))).toEqual(['draft']);
      await run.answer('draft');
      expect(run.gateId).not.toBe(first);
      await run.choose(last);
      expect(run.calls).toHaveLength(paid);
      expect(passesOf(await run.record(), 'draft')).toEqual([1, 1, 2, 2]);
    }
  });

  test('is judged when its last step is skipped', async () => {
    const fix = auto({
      handler: 'ok',
      depends_on: ['poll'],
      when: 'poll.n == 2',
      repeat: { from: 'poll', until: 'poll.done == true', max: 5 },
    });
    const run = await started({ poll: auto({ handler: 'poll' }), fix }, { code: countTo(3) });
    expect(run.calls.map(({ handler }) => handler)).toEqual(['poll', 'poll', 'ok', 'poll']);
  });

  test('ends when a step in it fails', async () => {
    const last = auto({
      handler: 'ok',
      depends_on: ['first'],
      repeat: { from: 'first', until: 'last.no == true', max: 5 },
    });
    const run = await started({ first: auto({ handler: 'boom' }), last });
    expect([run.reply.run_phase, run.calls.length]).toEqual(['failed', 1]);
  });

  test('makes no new pass over a call of unknown outcome', async () => {
    const steps = {
      pay: auto({ handler: 'pay' }),
      check: auto({
        handler: 'ok',
        depends_on: ['pay'],
        trigger_rule: 'all_done',
        repeat: { from: 'pay', until: 'pay.paid == true', max: 5 },
      }),
    };
    const run = await started(steps, { code: { pay: () => fault('NETWORK_UNREACHABLE', 'Reset.') } });
    expect(run.calls.map(({ handler }) => handler)).toEqual(['pay', 'ok']);
    expect((await run.state()).terminal_reason).toContain('another pass would repeat it');
    const resume = () => run.call('resume', { from: 'check' }, { by: ADMIN });
    expect((await resume()).errors).toEqual([expect.stringContaining('Reclaim it first')]);
    await run.call('reclaim', { step: 'pay' }, { by: ADMIN });
    await resume();
    expect(run.calls.map(({ handler }) => handler)).toEqual(['pay', 'ok', 'pay', 'ok']);
  });

  test('goes through a list afresh in each pass', async () => {
    const each = auto({
      handler: 'poll',
      for_each: { items: 'run.params.items' },
      repeat: { until: 'each.results.0.done == true', max: 3 },
    });
    const run = await started({ each }, { code: countTo(2), params: { items: ['a', 'b'] } });
    expect(new Set(run.calls.map(({ context }) => context.idempotency_key)).size).toBe(4);
    expect((await run.record()).run_phase).toBe('completed');
  });

  test('cannot be upgraded to other steps once it has begun', async () => {
    const run = await started(coding);
    await run.answer('write');
    const upgrade = (repeat) => {
      const next = compile({ ...coding, write: agent(), ci: { ...coding.ci, repeat } });
      run.workflows.set(next.hash, next);
      return run.call('upgrade', { definitionHash: next.hash }, { by: ADMIN });
    };
    expect((await upgrade({ until: 'ci.ok == true', max: 3 })).error_code).toBe('STATE_TRANSITION_DENIED');
    expect((await upgrade({ ...coding.ci.repeat, max: 3 })).status).toBe('ok');
  });
});

test('a step that needs only the middle of a loop is skipped when the loop fails, and runs once it succeeds', async () => {
  const steps = {
    build: auto({ handler: 'ok' }),
    poll: { ...poll({ from: 'build', max: 2 }), depends_on: ['build'] },
    ship: auto({ handler: 'echo', depends_on: ['build'] }),
  };
  const run = await started(steps, { code: countTo(3) });
  expect(await run.state()).toMatchObject({ run_phase: 'failed', skipped_steps: ['ship'] });
  await run.call('resume', { from: 'poll' }, { by: ADMIN });
  expect(await run.state()).toMatchObject({
    run_phase: 'completed',
    completed_steps: ['build', 'poll', 'ship'],
  });
});
