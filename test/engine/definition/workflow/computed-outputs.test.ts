import { describe, expect, test } from 'vitest';
import { accepted, agent, auto, load, soleError } from './support.ts';

const $expr = (text) => ({ $expr: text });
const formOf = (field) => ({ type: 'object', properties: { [field]: { type: 'number' } } });
const ask = (field, fields) => auto({ trust: 'human_confirmed', gate: { form: formOf(field) }, ...fields });
const pay = (depends_on, path) =>
  auto({ depends_on, handler: 'pay', input_map: { sum: `context.resources.${path}` } });
const order = agent();
const input_map = { net: 'context.resources.order.net', total: $expr('order.net * 1.2') };
const add = auto({ depends_on: ['order'], input_map });

describe('a step that computes', () => {
  const reading = (when, fields) => ({
    steps: {
      order,
      add: { ...add, ...fields },
      on: auto({ depends_on: ['add'] }),
      use: agent({ depends_on: ['on'], when }),
    },
  });

  test('has the keys of its map, also when handed on, and no others', () => {
    expect(accepted(reading('on.total > 5'))).toMatchObject({ warnings: [], notes: [] });
    expect(soleError(reading('on.totl > 5')).did_you_mean).toBe('total');
    expect(soleError(reading('add.country == "de"')).message).toContain("allows only 'net', 'total'");
  });

  test('has the nested keys of its map, and the constants that a formula chooses among', () => {
    const map = { input_map: { risk: { tier: $expr("order.net > 9 ? 'high' : 'low'") } } };
    accepted(reading("add.risk.tier == 'high'", map));
    expect(soleError(reading("add.risk.tier == 'hihg'", map)).did_you_mean).toBe('high');
    expect(soleError(reading('add.risk.teir != null', map)).did_you_mean).toBe('tier');
  });

  test('has the types of its input_schema', () => {
    expect(soleError(reading("add.total == 'high'", { input_schema: formOf('total') })).message).toContain(
      'number',
    );
  });

  test('is not one whose $expr is a constant', () => {
    const { notes } = accepted(
      reading('add.country == "de"', { input_map: { q: { $literal: $expr('1') } } }),
    );
    expect(notes).toMatchObject([{ message: expect.stringContaining('does not shape') }]);
  });
});

describe('a correction', () => {
  const twice = auto({ depends_on: ['add'], input_map: { total: $expr('add.total * 2') } });
  const summing = { ...add, input_map: { total: $expr('sum(order.lines)') } };
  const paying = (map) => auto({ depends_on: ['ask'], handler: 'pay', input_map: map });
  const ofOrder = ask('net', { depends_on: ['order'] });
  const ofTotal = ask('total', { depends_on: ['add'] });

  test.each([
    ['a sum of the old value', { ask: ofOrder, pay: pay(['ask', 'add'], 'add.total') }],
    ['all that was computed from it', { ask: ofOrder, pay: pay(['ask', 'add'], 'add') }],
    ['a sum of such a sum', { twice, ask: ofOrder, pay: pay(['ask', 'twice'], 'twice.total') }],
    ['such a sum, beside the gate', { ask: ofOrder, pay: pay(['add'], 'add.total') }],
    [
      'a sum next to the corrected key',
      { ask: ask('net', { depends_on: ['add'] }), pay: pay(['ask'], 'ask.total') },
    ],
    [
      'the same sum, made again',
      { add: summing, ask: ofTotal, pay: paying({ sum: $expr('sum( order.lines ) * 100') }) },
    ],
    [
      'the old value under another name, beside another of the gate',
      {
        ask: ask('net', { depends_on: ['add'] }),
        pay: paying({
          sum: 'context.resources.order.net',
          by: 'context.resources.ask.choice',
          id: 'context.resources.ask.id',
        }),
        add: { ...add, input_map: { ...input_map, id: 'run.id' } },
        tell: pay(['ask'], 'ask.net'),
      },
    ],
    [
      'another key under the name of the field',
      { ask: ask('sum', { depends_on: ['add'] }), pay: pay(['ask'], 'ask.total') },
    ],
    ['the sum from before the gate', { ask: ofTotal, pay: pay(['ask'], 'add.total') }],
    ['what the corrected sum came from', { ask: ofTotal, pay: pay(['ask'], 'order.net') }],
    [
      'the same, two sums back',
      { twice, ask: ask('total', { depends_on: ['twice'] }), pay: pay(['ask'], 'order.net') },
    ],
  ])('is not lost by paying %s', (_, steps) => {
    const { errors } = load({ steps: { order, add, ...steps } });
    expect([...new Set(errors.map(({ code }) => code))]).toEqual(['UNCORRECTED_VALUE_READ']);
  });

  test.each([
    ['the corrected sum', { add, ask: ofTotal, pay: pay(['ask'], 'ask.total') }],
    [
      'it beside a count of its list',
      {
        add: summing,
        ask: ofTotal,
        pay: paying({ sum: 'context.resources.ask.total', n: $expr('size(order.lines)') }),
      },
    ],
    ['the sum of a gated step', { add: ask('total', add), pay: pay(['add'], 'add.total') }],
    [
      'a sum of the corrected value',
      {
        ask: ofOrder,
        add: auto({ depends_on: ['ask'], input_map: { total: $expr('ask.net * 1.2') } }),
        pay: pay(['add'], 'add.total'),
      },
    ],
    [
      'the corrected value, where a sum only opens the gate',
      { add, ask: ask('net', { depends_on: ['add'], when: 'add.total > 5' }), pay: pay(['ask'], 'ask.net') },
    ],
  ])('is kept by paying %s', (_, steps) => {
    expect(accepted({ steps: { order, ...steps } }).warnings).toEqual([]);
  });
});
