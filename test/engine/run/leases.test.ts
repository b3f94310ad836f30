import { describe, expect, test } from 'vitest';
import { SimulatedFamily } from '../../support/simulated-family.ts';
import {
  ADMIN,
  AGENT,
  agent,
  auto,
  caller,
  gated,
  never,
  offered,
  SimulatedRun,
  START,
} from '../../support/simulated-run.ts';

const OTHER = caller('other', ['agent']);
const STRICT = { output_schema: { type: 'object', required: ['n'] } };

async function queued(steps, { params, by = ADMIN, ...options } = {}) {
  const run = new SimulatedRun(steps, options);
  run.queue = { report: (ticket) => (run.ticket = ticket) };
  await run.start(params, { by });
  return run;
}

const claim = (run, leaseId, { seconds = 60, by } = {}) => run.call('claim', { leaseId, seconds }, { by });
const update = (run, leaseId, seconds, by) => run.call('updateLease', { leaseId, seconds }, { by });
const answer = (run, step, leaseId, { params = {}, by, ...rest } = {}) =>
  run.call('executeStep', { step, params, leaseId, ...rest }, { by });

describe('which runs are queued', () => {
  test.each([
    [['admin'], undefined, 1],
    [['sender'], undefined, 1],
    [['agent'], undefined, undefined],
    [['agent', 'sender'], undefined, undefined],
    [['agent'], true, 1],
    [['admin'], false, undefined],
  ])('started by %j with hand_off %s', async (roles, handOff, tasks) => {
    const run = new SimulatedRun({ a: agent() });
    run.queue = { report: (ticket) => (run.ticket = ticket) };
    const start = { definitionHash: run.workflow.hash, params: {}, wait: true, handOff };
    const reply = await run.call('start', start, { by: caller('x', roles) });
    expect(run.ticket?.tasks).toBe(tasks);
    expect((await claim(run, 'one')).lease !== undefined).toBe(tasks === 1);
    if (handOff) expect(reply.next_actions).toEqual([]);
  });

  test('a child is, if its parent is', async () => {
    const family = new SimulatedFamily({
      parent: { steps: { sub: auto({ call: 'child' }) } },
      child: { steps: { a: agent() } },
    });
    for (const by of [ADMIN, AGENT]) {
      const { children } = await (await family.start('parent', {}, { by })).state();
      expect((await claim(family.run(children[0].run_id), 'one')).lease !== undefined).toBe(by === ADMIN);
    }
  });
});

describe('a leased task', () => {
  test('is offered to nobody else, and takes only an answer under its lease', async () => {
    const run = await queued({ a: agent() });
    const reply = await claim(run, 'one');
    expect(reply.lease).toEqual({ id: 'one', expires_at: new Date(START + 60_000).toISOString() });
    expect(reply.next_actions).toMatchObject([
      { instruction: { call_with: { command: 'a', lease_id: 'one' } } },
    ]);
    expect((await claim(run, 'one')).lease).toEqual(reply.lease);
    expect((await claim(run, 'two')).lease).toBeUndefined();
    expect(await run.state({ includeStatuses: true })).toMatchObject({
      next_actions: [{ instruction: { tool: 'get_run_state' } }],
      statuses: [{ status: 'running', reason: "It is leased to 'bot'." }],
    });
    for (const [leaseId, by] of [
      [undefined, AGENT],
      [undefined, ADMIN],
      ['two', AGENT],
      ['one', OTHER],
    ])
      expect((await answer(run, 'a', leaseId, { by })).error_code).toBe('STATE_STEP_ALREADY_CLAIMED');
    expect((await update(run, 'one', 0, OTHER)).error_code).toBe('STATE_CLAIM_LOST');
    expect(await answer(run, 'a', 'one')).toMatchObject({ status: 'ok', run_phase: 'completed' });
  });

  test('stays with its holder through a refused answer and a crash', async () => {
    const run = await queued({ a: agent(STRICT) });
    await claim(run, 'one');
    run.crash();
    const refused = await answer(run, 'a', 'one');
    expect(refused).toMatchObject({ status: 'error', lease: { id: 'one' } });
    expect(offered(refused)).toEqual(['a']);
    expect((await claim(run, 'two')).lease).toBeUndefined();
  });

  test('does not lapse while a handler judges its answer', async () => {
    const run = await queued({ a: agent({ handler: 'slow' }) }, { code: { slow: never } });
    await claim(run, 'one', { seconds: 5 });
    expect(offered(await answer(run, 'a', 'one'))).toEqual(['claim_task']);
    expect(run.log.map(({ type }) => type)).not.toContain('lease_ended');
  });

  test('is offered again at expiry, by alarm, and its old holder is refused once another has it', async () => {
    const run = await queued({ a: agent() });
    await claim(run, 'one');
    await update(run, 'one', 100);
    await run.pass(99_000);
    expect(run.ticket.tasks).toBe(0);
    run.crash();
    await run.pass(1000);
    expect(run.ticket).toMatchObject({ tasks: 1, since: START });
    expect((await update(run, 'one', 100)).error_code).toBe('STATE_CLAIM_LOST');
    await claim(run, 'two');
    const late = await answer(run, 'a', 'one');
    expect([late.error_code, offered(late)]).toEqual(['STATE_STEP_ALREADY_CLAIMED', ['claim_task']]);
    await answer(run, 'a', 'two');
    expect((await answer(run, 'a', 'one')).error_code).toBe('STATE_CLAIM_LOST');
    expect((await answer(run, 'a', 'two')).deduped).toBe(true);
  });

  test('takes a late answer if nobody has claimed it since', async () => {
    const run = await queued({ a: agent() });
    await claim(run, 'one');
    await run.pass(61_000);
    expect((await answer(run, 'a', 'one')).run_phase).toBe('completed');
  });

  test('that is given back keeps its place, and does not count as a lapse', async () => {
    const run = await queued({ a: agent() });
    for (let round = 0; round < 6; round++) {
      await claim(run, `lease-${round}`);
      await run.pass(1000);
      for (const _ of ['first', 'repeat']) expect((await update(run, `lease-${round}`, 0)).status).toBe('ok');
    }
    expect(run.ticket).toMatchObject({ tasks: 1, since: START });
    expect((await run.state()).run_health).toBeUndefined();
  });

  test('that lapses five times is stuck, and goes behind the others', async () => {
    const run = await queued({ a: agent(), b: agent() });
    for (let round = 0; round < 5; round++) {
      expect((await run.state()).run_health).toBeUndefined();
      expect(offered(await claim(run, `lease-${round}`))).toEqual(['a']);
      await run.pass(62_000);
    }
    expect(run.reports.at(-1).stuck.findings).toEqual(['lease_lapsing']);
    expect(offered(await claim(run, 'next'))).toEqual(['b']);
    expect(run.ticket).toMatchObject({ tasks: 1, since: START + 4 * 62_000 + 60_000 });
  });

  test('goes back to the queue if its answer meets a paused run', async () => {
    const run = await queued({ a: gated({ gate: { pause_run: true } }), b: agent() });
    await claim(run, 'one');
    await claim(run, 'two', { by: OTHER });
    await answer(run, 'a', 'one');
    const reply = await answer(run, 'b', 'two', { by: OTHER });
    expect([reply.status, reply.lease, offered(reply)]).toEqual(['blocked', undefined, ['claim_task']]);
    await run.choose('approve');
    expect(offered(await claim(run, 'three'))).toEqual(['b']);
  });

  test('that is sent back from its gate takes no answer under the old lease', async () => {
    const gate = { choices: ['approve', 'again'], revise: { choice: 'again', max_rounds: 3 } };
    const run = await queued({ a: gated({ gate }) });
    await claim(run, 'one');
    const atGate = await answer(run, 'a', 'one');
    expect([atGate.status, atGate.agent_action, offered(atGate)]).toEqual([
      'confirm_required',
      undefined,
      ['claim_task'],
    ]);
    await run.choose('again', { comment: 'Shorter.' });
    expect((await answer(run, 'a', 'one')).error_code).toBe('STATE_CLAIM_LOST');
    expect((await claim(run, 'two')).next_actions[0].revision.round).toBe(2);
  });

  test('is released when its run ends, and leaves no alarm', async () => {
    const run = await queued({ a: agent() });
    await claim(run, 'one');
    await run.call('abort', {}, { by: ADMIN });
    const late = await answer(run, 'a', 'one');
    expect([late.error_code, offered(late)]).toEqual(['STATE_RUN_TERMINAL', ['claim_task']]);
    await run.pass(20_000);
    expect(run.alarmAt).toBe(null);
  });
});

describe('an answer under a lease', () => {
  const chain = (between) => ({
    a: agent(),
    ...(between && { work: auto({ handler: 'ok', depends_on: ['a'] }) }),
    b: agent({ depends_on: [between ? 'work' : 'a'] }),
  });

  test.each([false, true])('leases the next task, once (an auto step between: %s)', async (between) => {
    const run = await queued(chain(between));
    await claim(run, 'one', { seconds: 7 });
    const reply = await answer(run, 'a', 'one');
    expect(offered(reply)).toEqual(['b']);
    expect(Date.parse(reply.lease.expires_at)).toBe(START + 7000);
    expect(await answer(run, 'a', 'one')).toMatchObject({ deduped: true, lease: reply.lease });
    const last = await answer(run, 'b', reply.lease.id);
    expect([last.run_phase, last.lease, offered(last)]).toEqual(['completed', undefined, ['claim_task']]);
    await run.record();
  });

  test('shares the items of a list among agents, and frees them if the step fails', async () => {
    const each = agent({
      for_each: { items: 'run.params.list', max_concurrent: 3 },
      answer_timeout_seconds: 30,
    });
    const run = await queued({ each }, { params: { list: [1, 2, 3, 4] } });
    expect(run.ticket.tasks).toBe(3);
    const itemOf = ({ next_actions }) => next_actions[0].instruction.call_with.item_index;
    expect([itemOf(await claim(run, 'one')), itemOf(await claim(run, 'two'))]).toEqual([0, 1]);
    expect((await answer(run, 'each', 'two')).errors).toEqual([expect.stringContaining('item_index')]);
    expect(itemOf(await answer(run, 'each', 'two', { item: 1 }))).toBe(2);
    await run.pass(100_000);
    expect((await run.record()).run_phase).toBe('failed');
    expect(run.log.map(({ type }) => type)).not.toContain('lease_ended');
  });

  test('leases the next pass of a loop', async () => {
    const run = await queued({ a: agent({ repeat: { until: 'a.done == true', max: 3 } }) });
    await claim(run, 'one');
    const first = { params: { done: false }, pass: 1 };
    const { lease, next_actions } = await answer(run, 'a', 'one', first);
    expect(next_actions[0].instruction.call_with).toMatchObject({ pass: 2, lease_id: lease.id });
    expect(await answer(run, 'a', 'one', first)).toMatchObject({ deduped: true, lease });
    expect((await answer(run, 'a', 'one', { params: { done: true } })).status).toBe('error');
  });
});

describe('what the queue is told', () => {
  async function watched(steps) {
    const run = await queued(steps);
    const told = [];
    run.queue = { report: ({ tasks }) => told.push(tasks) };
    return { run, told };
  }

  test('of a run that one agent claims and finishes is one removal, a moment later', async () => {
    const { run, told } = await watched({ a: agent(), b: agent({ depends_on: ['a'] }) });
    await claim(run, 'one');
    await answer(run, 'b', (await answer(run, 'a', 'one')).lease.id);
    expect(told).toEqual([]);
    await run.pass(60_000);
    expect(told).toEqual([0]);
  });

  test('of a task that is given back does not wait for that moment', async () => {
    const { run, told } = await watched({ a: agent() });
    await claim(run, 'one');
    await update(run, 'one', 0);
    expect(told).toEqual([1]);
    await run.pass(60_000);
    expect(told).toEqual([1]);
  });

  test('of a removal is not lost with a crash in that moment', async () => {
    const { run, told } = await watched({ a: agent() });
    await claim(run, 'one');
    run.crash();
    await run.pass(30_000);
    expect(told).toEqual([0]);
  });
});

test('a report that the queue never got is sent again after a crash', async () => {
  const run = new SimulatedRun({ a: agent() });
  run.queue = { report: never };
  await run.start({}, { by: ADMIN });
  run.crash();
  run.queue = { report: (ticket) => (run.ticket = ticket) };
  await run.pass(60_000);
  expect(run.ticket).toMatchObject({ runId: run.id, workflowId: 'job', tasks: 1, since: START });
});
