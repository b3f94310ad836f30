import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../engine/base/limits.ts';
import { workDone } from '../../engine/base/work.ts';
import { ADMIN, agent, auto, guard, offered, SimulatedRun } from '../support/simulated-run.ts';

// Each guard goes through a list for each of its items, which takes about half of what a turn may.
const heavy = (depends_on) =>
  guard({
    depends_on,
    abort_unless: { $expr: 'run.params.list.all(a, run.params.list.all(b, a + b >= 0))' },
  });
const STEPS = {
  first: auto(),
  g1: heavy('first'),
  g2: heavy('g1'),
  g3: heavy('g2'),
  g4: heavy('g3'),
  last: agent({ depends_on: 'g4' }),
};
const PARAMS = { list: Array.from({ length: 350 }, (_, index) => index) };
const cuts = (run) => run.log.filter(({ type }) => type === 'turn_cut').length;

test('a turn with too much work is cut, and its caller waits for the rest', async () => {
  const run = new SimulatedRun(STEPS);
  const reply = await run.start(PARAMS);
  expect(cuts(run)).toBeGreaterThan(0);
  expect([reply.guards.length, offered(reply)]).toEqual([4, ['last']]);
});

test('after a cut, the run says that the engine is at work, and goes on through a crash', async () => {
  const run = new SimulatedRun(STEPS);
  expect(offered(await run.start(PARAMS, { wait: false }))).toEqual(['advance_run']);
  run.crash();
  await run.pass(0);
  expect(offered(await run.state())).toEqual(['last']);
});

test('a run can be aborted between two turns', async () => {
  const run = new SimulatedRun(STEPS);
  await run.start(PARAMS, { wait: false });
  await run.call('abort', {}, { by: ADMIN });
  await run.pass(60_000);
  expect([(await run.record()).run_phase, run.alarmAt]).toEqual(['aborted', null]);
});

describe('many steps with heavy conditions, whose turn comes at once', () => {
  const { abort_unless: holds } = heavy();
  const names = Array.from({ length: 12 }, (_, index) => `s${index}`);
  const fanOut = (fields) =>
    Object.fromEntries(names.map((name) => [name, agent({ when: holds, ...fields })]));
  async function withinATurn(act) {
    const before = workDone();
    const result = await act();
    expect(workDone() - before).toBeLessThan(3 * LIMITS.turnWork);
    return result;
  }

  test('are judged over several turns', async () => {
    const run = new SimulatedRun({ first: auto(), ...fanOut({ depends_on: 'first' }) });
    expect(offered(await withinATurn(() => run.start(PARAMS, { wait: false })))).toContain('advance_run');
    await run.pass(0);
    expect(offered(await run.state())).toEqual(names);
  });

  test('are judged again after a restart, with nothing recorded, and can be answered meanwhile', async () => {
    const run = new SimulatedRun(fanOut());
    expect(offered(await run.start(PARAMS))).toEqual(names);
    const { length } = run.log;
    run.crash();
    expect(offered(await withinATurn(() => run.state()))).toContain('advance_run');
    await run.pass(0);
    expect([offered(await run.state()), run.log.length]).toEqual([names, length]);
    run.crash();
    expect(offered(await run.answer('s11'))).toEqual(names.slice(0, -1));
  });

  test('start nothing before a guard among them', async () => {
    const run = new SimulatedRun({
      pay: auto({ handler: 'ok' }),
      ...fanOut(),
      stop: guard({ abort_unless: { $expr: 'false' } }),
    });
    expect((await run.start(PARAMS)).run_phase).toBe('aborted');
    expect(run.log.filter(({ type, data }) => type === 'attempt_started' && data.step === 'pay')).toEqual([]);
  });
});
