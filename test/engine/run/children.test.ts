import { describe, expect, test } from 'vitest';
import { fault } from '../../../engine/base/errors/workflow-error.ts';
import { SimulatedFamily } from '../../support/simulated-family.ts';
import { ADMIN, agent, auto, caller, gated, never, started } from '../../support/simulated-run.ts';

const success = (output) => ({ kind: 'success', output });
const calling = (fields) => auto({ call: 'child', input_map: { n: 'run.params.n' }, ...fields });
const family = (steps, parent = { sub: calling() }, code = {}) =>
  new SimulatedFamily(
    {
      parent: { steps: parent, output: { got: 'context.resources.sub' } },
      child: { steps, output: { n: 'run.params.n' } },
    },
    { code },
  );
const admin = (run, method, argument = {}) => run.call(method, argument, { by: ADMIN });
const phases = async (runs) => Promise.all(runs.map(async (run) => (await run.state()).run_phase));
const leadsTo = ({ next_actions }) => next_actions.map(({ instruction }) => instruction.call_with.run_id);

describe('output', () => {
  test('is {} without the field, and absent until the run completes', async () => {
    const run = await started({ ask: agent() });
    expect((await run.state()).output).toBeUndefined();
    await run.answer('ask');
    expect([(await run.state()).output, (await run.record()).output]).toEqual([{}, {}]);
  });

  test.each([
    ['approve', 'context.resources.claim.amount', { got: 99 }],
    ['reject', 'context.resources.claim.amount', {}],
    ['reject', { $expr: 'claim.amount * 2' }, {}],
    ['reject', 'context.resources.claim', { got: { amount: 99, choice: 'reject' } }],
  ])('after %s, gives %j as %j', async (choice, got, output) => {
    const decline = auto({ depends_on: ['claim'], when: "claim.choice == 'reject'" });
    const run = await started({ claim: gated(), decline }, { output: { got } });
    await run.answer('claim', { amount: 99 });
    await run.choose(choice);
    expect((await run.state()).output).toEqual(output);
  });

  test('that cannot be worked out fails the run', async () => {
    const run = await started({ a: auto({ handler: 'ok' }) }, { output: { n: { $expr: 'a.n * 2' } } });
    expect(await run.record()).toMatchObject({ run_phase: 'failed', sealed_by: { arm: 'output_error' } });
  });
});

test("a start waits for a child's auto steps, and the child's output is the step's", async () => {
  const runs = family({ a: auto({ handler: 'ok' }) });
  const parent = await runs.start('parent', { n: 7 });
  const [child] = runs.of('child');
  expect(parent.reply.run_phase).toBe('completed');
  expect(await parent.record()).toMatchObject({
    output: { got: { n: 7 } },
    children: [{ step: 'sub', run_id: child.id, run_phase: 'completed' }],
    evidence: [{ step_id: 'sub', child_run_id: child.id }],
  });
  expect(await child.record()).toMatchObject({ parent_run_id: parent.id, started_by: { by: 'bot' } });
});

test('an agent is led to the child and back, and the parent sleeps meanwhile', async () => {
  const runs = family({ ask: agent() });
  const parent = await runs.start('parent', { n: 1 });
  const [child] = runs.of('child');
  expect(leadsTo(parent.reply)).toEqual([child.id]);
  await parent.pass(60_000);
  expect([parent.alarmAt, child.alarmAt]).toEqual([null, null]);
  expect(leadsTo(await child.answer('ask'))).toEqual([parent.id]);
  expect((await parent.state()).run_phase).toBe('completed');
});

test('a list opens a gate for every item at once, which an agent cannot escape', async () => {
  const sub = calling({ for_each: { items: 'run.params.all' }, input_map: { n: 'context.item' } });
  const runs = family({ ask: auto({ trust: 'human_confirmed' }) }, { sub });
  const all = Array.from({ length: 20 }, (_, n) => n);
  const parent = await runs.start('parent', { all });
  expect(await phases(runs.of('child'))).toEqual(all.map(() => 'gate_waiting'));
  expect((await parent.call('abandon', {})).error_details).toEqual({ reason: 'at_gate' });
  for (const child of runs.of('child').reverse()) await child.choose('approve');
  expect((await parent.record()).output.got.results).toEqual(all.map((n) => ({ n })));
});

test.each([
  ['fails', { a: auto({ handler: 'boom' }) }, {}, /ended as failed in run [0-9a-f-]{36}.*It broke/s],
  ['is not registered', { a: agent() }, { call: 'other' }, /could not start: No workflow 'other'/],
])('a child that %s fails the step', async (_, steps, fields, message) => {
  const parent = await family(steps, { sub: calling(fields) }).start('parent', { n: 1 });
  expect(parent.reply).toMatchObject({ run_phase: 'failed', error_code: 'STEP_CHILD_FAILED' });
  expect((await parent.record()).terminal_reason).toMatch(message);
});

test.each(['abort', 'abandon'])(
  '%s reaches every open descendant, and undoes from the bottom up',
  async (method) => {
    const order = [];
    const undone = (name) =>
      auto({ handler: 'ok', compensate: { handler: 'undo', input_map: { name: { $literal: name } } } });
    const level = (name, next) => ({
      steps: { first: undone(name), next: { ...next, depends_on: ['first'] } },
    });
    const runs = new SimulatedFamily(
      {
        top: level('top', auto({ call: 'middle' })),
        middle: level('middle', auto({ call: 'low' })),
        low: level('low', agent()),
      },
      { code: { undo: ({ params }) => order.push(params.name) && success({}) } },
    );
    const top = await runs.start('top');
    await top.call(method, {});
    await top.pass(2000);
    expect(await phases([...runs.of('middle'), ...runs.of('low')])).toEqual(['aborted', 'aborted']);
    expect(order).toEqual(['low', 'middle', 'top']);
    expect(top.reports.at(-1).stuck).toBeUndefined();
    await top.record();
  },
);

test('a time limit aborts the child', async () => {
  const runs = family({ ask: agent() }, { sub: calling({ timeout_seconds: 60 }) });
  const parent = await runs.start('parent', { n: 1 });
  await parent.pass(62_000);
  expect(await phases([parent, ...runs.of('child')])).toEqual(['failed', 'aborted']);
  expect(parent.reports.at(-1).stuck).toBeUndefined();
});

test('a child that completes as its parent is aborted is listed, and undone when an admin says', async () => {
  const runs = family({ ask: agent() }, { sub: calling({ compensate: { handler: 'ok' } }) });
  const parent = await runs.start('parent', { n: 1 });
  runs.network = () => Promise.reject(new Error('Down.'));
  await runs.of('child')[0].answer('ask');
  await admin(parent, 'abort');
  runs.network = (_, send) => send();
  await parent.pass(20_000);
  expect([parent.reports.at(-1).stuck.findings, parent.calls]).toEqual([
    ['effect_unknown', 'compensation_held'],
    [],
  ]);
  await admin(parent, 'reclaim', { step: 'sub' });
  expect(parent.calls).toHaveLength(1);
});

describe('a resume', () => {
  async function failedOnce(error = fault('ENGINE_HANDLER_FAILED', 'It broke.')) {
    let tries = 0;
    const steps = { a: auto({ handler: 'flaky' }), ask: agent({ depends_on: ['a'] }) };
    const runs = family(steps, undefined, { flaky: () => (tries++ === 0 ? error : success({})) });
    return { runs, parent: await runs.start('parent', { n: 1 }), first: runs.of('child')[0] };
  }

  test('replaces a child that has ended, which can then not be resumed', async () => {
    const { runs, parent, first } = await failedOnce();
    await admin(parent, 'resume', { from: 'sub' });
    expect(await phases(runs.of('child'))).toEqual(['failed', 'running']);
    expect((await admin(first, 'resume', { from: 'a' })).error_details.superseded_by).toBe(
      runs.of('child')[1].id,
    );
    await runs.of('child')[1].answer('ask');
    expect((await parent.record()).children.map(({ run_phase }) => run_phase)).toEqual([
      'failed',
      'completed',
    ]);
  });

  test.each([false, true])('goes on with a child that was itself resumed (completed: %s)', async (isDone) => {
    const { runs, parent, first } = await failedOnce();
    first.keyHolder = undefined;
    await admin(first, 'resume', { from: 'a' });
    if (isDone) await first.answer('ask');
    await admin(parent, 'resume', { from: 'sub' });
    if (!isDone) await first.answer('ask');
    expect([runs.of('child').length, (await parent.record()).output]).toEqual([1, { got: { n: 1 } }]);
  });

  test.each(['child', 'middle'])(
    'of a call to %s repeats only the keys of what was not undone',
    async (call) => {
      const steps = {
        book: auto({ handler: 'book', compensate: { handler: 'ok' } }),
        pay: auto({ handler: 'pay', depends_on: ['book'] }),
        ship: auto({ handler: 'boom', depends_on: ['pay'] }),
      };
      const each = calling({ call, for_each: { items: 'run.params.all', max_concurrent: 1 } });
      const runs = new SimulatedFamily(
        { parent: { steps: { each } }, middle: { steps: { sub: calling() } }, child: { steps } },
        { code: { book: () => success({}), pay: () => success({}) } },
      );
      const keys = (name) =>
        runs.calls.flatMap(({ handler, context }) => (handler === name ? context.idempotency_key : []));
      const parent = await runs.start('parent', { n: 1, all: [1, 2] });
      for (const _ of [1, 2]) await admin(parent, 'resume', { from: 'each' });
      expect([keys('pay').length, new Set(keys('pay')).size, new Set(keys('book')).size]).toEqual([3, 1, 3]);
    },
  );

  test('does not replace a child with a call of unknown outcome', async () => {
    const { runs, parent } = await failedOnce(fault('NETWORK_UNREACHABLE', 'Reset.'));
    expect((await admin(parent, 'resume', { from: 'sub' })).errors[0]).toContain('needs an admin');
    expect(runs.of('child')).toHaveLength(1);
  });
});

test.each(['request', 'reply', 'twice'])(
  'one child starts and its ending arrives, with each %s lost or repeated',
  async (fate) => {
    for (let lost = 0; lost < 5; lost++) {
      const runs = family({ a: auto({ handler: 'ok', idempotent: true }) });
      let sent = 0;
      runs.network = async (_, send) => {
        if (sent++ !== lost) return send();
        if (fate !== 'request') await send();
        if (fate === 'twice') return send();
        for (const run of runs.runs.values()) run.crash();
        return never();
      };
      const parent = runs.run();
      parent.service.start(
        { runId: parent.id, caller: ADMIN },
        { definitionHash: parent.workflow.hash, params: { n: 1 } },
      );
      await parent.pass(60_000);
      expect([runs.of('child').length, (await parent.record()).output]).toEqual([1, { got: { n: 1 } }]);
    }
  },
);

test('a start that an abort has overtaken starts nothing, after a crash too', async () => {
  const runs = family({ a: auto({ handler: 'ok' }) });
  let late;
  runs.network = async (_, send) => {
    if (late) return send();
    late = send;
    await admin(parent, 'abort');
    throw new Error('Lost.');
  };
  const parent = runs.run();
  await parent.start({ n: 1 });
  await parent.pass(60_000);
  for (const run of runs.runs.values()) run.crash();
  await late();
  expect([runs.runs.size, runs.of('child'), runs.calls]).toEqual([2, [], []]);
});

test('each pass of a loop has a child of its own', async () => {
  const sub = calling({ input_map: { n: 'context.pass' }, repeat: { until: 'sub.n == 3', max: 5 } });
  const parent = await family({ a: auto({ handler: 'ok' }) }, { sub }).start('parent');
  expect((await parent.record()).children.map(({ pass }) => pass)).toEqual([1, 2, 3]);
});

describe('a child that has timed out, while the order to abort is on its way', () => {
  async function timedOut(steps) {
    const runs = family({ ask: agent() }, steps);
    const parent = await runs.start('parent', { n: 1 });
    const held = [];
    runs.network = (method, send) =>
      method === 'order' ? new Promise((resolve) => held.push(resolve)).then(send) : send();
    await parent.pass(30_000);
    async function deliver() {
      runs.network = (_, send) => send();
      for (const release of held) release();
      await parent.pass(1000);
    }
    return { runs, parent, deliver };
  }
  const sub = calling({ timeout_seconds: 30 });
  const repeat = { from: 'sub', until: 'context.pass == 2', max: 2 };
  const looping = { sub, again: auto({ depends_on: ['sub'], trigger_rule: 'all_done', repeat }) };

  test('holds the next pass until it is aborted', async () => {
    const { runs, deliver } = await timedOut(looping);
    expect(await phases(runs.of('child'))).toEqual(['running']);
    await deliver();
    expect(await phases(runs.of('child'))).toEqual(['aborted', 'running']);
  });

  test('ends the loop if it completes, since another pass would do its work twice', async () => {
    const { runs, parent, deliver } = await timedOut(looping);
    await runs.of('child')[0].answer('ask');
    await deliver();
    expect(await phases([parent, ...runs.of('child')])).toEqual(['failed', 'completed']);
    expect((await parent.state()).terminal_reason).toContain('not known whether');
  });

  test('keeps its parent from being swept, and the agent from starting again', async () => {
    const open = await timedOut({ sub, other: agent() });
    expect((await admin(open.parent, 'cleanup', {})).error_details).toEqual({ reason: 'effect_unknown' });
    await open.deliver();
    expect((await admin(open.parent, 'cleanup', {})).run_phase).toBe('abandoned');

    const { parent, deliver } = await timedOut({ sub });
    expect((await parent.call('advance')).context_hint).toMatch(/do not .*again/i);
    await deliver();
    expect((await parent.call('advance')).context_hint).not.toMatch(/do not .*again/i);
  });

  test('lets only an admin abandon its parent', async () => {
    const { parent, deliver } = await timedOut({ sub, other: agent() });
    expect((await parent.call('abandon', {})).errors).toEqual([expect.stringContaining('only an admin')]);
    await deliver();
    expect((await parent.call('abandon', {})).run_phase).toBe('abandoned');
  });
});

test('calls go ten deep and no deeper', async () => {
  const runs = new SimulatedFamily({ again: { steps: { sub: auto({ call: 'again' }) } } });
  const root = await runs.start('again');
  expect([root.reply.run_phase, runs.of('again').length]).toEqual(['failed', 11]);
  expect((await runs.of('again').at(-1).state()).terminal_reason).toContain('depth');
});

test('the root counts all its descendants', async () => {
  const runs = new SimulatedFamily({
    root: { steps: { sub: auto({ call: 'middle' }) } },
    middle: { steps: { ask: gated(), sub: auto({ call: 'leaf', depends_on: ['ask'] }) } },
    leaf: { steps: { ask: agent() } },
  });
  const root = await runs.start('root');
  const admit = (children) => admin(root, 'admit', { parent: 'another', children });
  expect([await admit(9999), await admit(9999)]).toEqual([{}, {}]);
  const [middle] = runs.of('middle');
  await middle.answer('ask');
  await middle.choose('approve');
  expect((await root.state()).terminal_reason).toContain('10000');
  expect(runs.of('leaf')).toEqual([]);
});

test('an earlier approver is known to a child and to its parent, and may approve each item', async () => {
  const ask = (fields) => auto({ trust: 'human_confirmed', ...fields });
  const apart = { gate: { exclude: ['$earlier_approvers'] } };
  const sub = calling({ depends_on: ['first'], for_each: { items: 'run.params.all', max_concurrent: 1 } });
  const runs = family(
    { ask: ask(apart) },
    { first: ask(), sub, last: ask({ depends_on: ['sub'], ...apart }) },
  );
  const parent = await runs.start('parent', { n: 1, all: [1, 2] });
  const takes = async (run, name) =>
    (await run.choose('approve', { by: caller(name, ['approver']) })).error_code === undefined;
  const child = (index) => runs.of('child')[index];
  await takes(parent, 'ada');
  expect([await takes(child(0), 'ada'), await takes(child(0), 'bea'), await takes(child(1), 'bea')]).toEqual([
    false,
    true,
    true,
  ]);
  expect([await takes(parent, 'bea'), await takes(parent, 'cy')]).toEqual([false, true]);
});

test('the cause of a failure reaches the root from any depth', async () => {
  const run = await new SimulatedFamily({ child: { steps: { sub: calling() } } }).start('child', { n: 1 });
  expect((await run.record()).terminal_reason).toContain('the depth of calls');
});
