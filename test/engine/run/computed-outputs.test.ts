import { describe, expect, it } from 'vitest';
import { agent, auto, guard, SimulatedRun, started } from '../../support/simulated-run.ts';

const $expr = (text) => ({ $expr: text });
const formOf = (field) => ({ type: 'object', properties: { [field]: { type: 'number' } } });
const ask = (fields) => auto({ trust: 'human_confirmed', ...fields });
const total = $expr('run.params.net * 1.2 - run.params.off');
const add = auto({ input_map: { total } });
const params = { net: 1000, off: 0, lines: [{ sum: 400 }, { sum: 600 }], flag: null };
const entries = (run, type) => run.log.filter((entry) => entry.type === type).map(({ data }) => data);

describe('a step that calls nothing', () => {
  const outputOf = async (step) => {
    const run = new SimulatedRun({ step }, { output: { all: 'context.resources.step' } });
    await run.start(params);
    return (await run.state()).output?.all;
  };

  it('outputs a map that has an $expr', async () => {
    const input_map = { net: 'run.params.net', due: { total }, note: { $optional: 'run.params.note' } };
    expect(await outputOf(auto({ input_map }))).toEqual({ net: 1000, due: { total: 1200 } });
  });

  it('hands on what came before if its map has none', async () => {
    expect(await outputOf(auto({ input_map: { net: 5 } }))).toEqual(params);
  });

  it('fails on a missing value, which a later write would not notice', async () => {
    const run = await started({ add: auto({ input_map: { total, to: 'run.params.to' } }) }, { params });
    expect(entries(run, 'step_failed')).toMatchObject([{ error: { code: 'VALIDATION_EMPTY_VALUE' } }]);
  });

  it('does not make null count as false before a gate', async () => {
    const flagging = auto({ input_map: { total, big: 'run.params.flag' } });
    const run = await started(
      { add: flagging, review: ask({ depends_on: 'add', when: 'add.big' }) },
      { params },
    );
    expect(entries(run, 'step_failed')).toMatchObject([
      { step: 'review', error: { code: 'GUARD_RESOLUTION_ERROR' } },
    ]);
  });

  it('does not hide a failure from the gate that tests its result', async () => {
    const run = await started({
      order: agent({ input_schema: { required: ['net'] }, validation_exhaustion: { threshold: 1 } }),
      add: auto({
        depends_on: 'order',
        trigger_rule: 'all_done',
        input_map: { total: $expr('has(order.net) ? order.net : 0') },
      }),
      review: ask({ depends_on: 'add', when: 'add.total > 100' }),
      pay: auto({ depends_on: ['add', 'review'], trigger_rule: 'none_failed', handler: 'ok' }),
    });
    await run.answer('order', {});
    expect(entries(run, 'step_skipped').map(({ step }) => step)).toEqual(['review', 'pay']);
  });
});

describe('a correction', () => {
  const correcting = async (steps, values) => {
    const run = await started(steps, { params });
    const gateId = entries(run, 'gate_opened').find(({ step }) => step === 'review').gate_id;
    return (await run.choose('approve', { gateId, values })).error_code;
  };
  const review = (field, fields) => ask({ gate: { form: formOf(field) }, ...fields });
  const large = ask({ depends_on: 'add', when: 'add.total > 2000' });
  const limit = guard({ abort_unless: 'run.params.net <= 2000' });
  const ofLines = 'sum(run.params.lines.map(line, line.sum))';
  const twice = auto({ depends_on: 'add', input_map: { total: $expr('add.total * 2') } });
  const before = { handler: 'ok', input_map: { total }, gate: { before: true, form: formOf('total') } };

  it.each([
    ['a gate on a sum of it', { add, large, review: review('net') }, 'net', 1600, 1700],
    ['a gate on a sum that it lowers', { add, large, review: review('off') }, 'off', -700, -900],
    [
      'a gate on a sum of a sum',
      { large: ask({ depends_on: 'twice', when: 'twice.total > 4000' }), twice, add, review: review('net') },
      'net',
      1600,
      1700,
    ],
    ['a gate that shows a sum of it', { add: ask(add), review: review('net') }, 'net', 900, 1001],
    [
      'a sum that is yet to be made',
      { slow: agent(), add: { ...add, depends_on: 'slow' }, large, review: review('net') },
      'net',
      900,
      1001,
    ],
    [
      'a guard on what it was computed from',
      { limit, add, review: review('total', { depends_on: 'add' }) },
      'total',
      2400,
      2401,
    ],
    [
      'a guard on the same sum of a list',
      {
        limit: guard({ abort_unless: $expr(`${ofLines} <= 2000`) }),
        review: review('total', { input_map: { total: $expr(ofLines) } }),
      },
      'total',
      2000,
      2001,
    ],
    ['a guard, at a gate before a call', { limit, review: ask(before) }, 'total', 2400, 2401],
    [
      'the schema of the sum',
      { review: review('total', { ...add, input_schema: { properties: { total: { maximum: 1500 } } } }) },
      'total',
      1500,
      1501,
    ],
  ])('cannot get round %s', async (_, steps, field, allowed, refused) => {
    expect(await correcting(steps, { [field]: allowed })).toBeUndefined();
    expect(await correcting(steps, { [field]: refused })).toBe('VALIDATION_INPUT_SCHEMA');
  });
});
