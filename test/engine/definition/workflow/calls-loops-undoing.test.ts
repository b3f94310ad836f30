import { describe, expect, test } from 'vitest';
import { loadPlan } from '../../../../engine/definition/plan/load-plan.ts';
import { withCallsChecked } from '../../../../engine/definition/workflow/load.ts';
import { accepted, agent, auto, closed, finalizer, gated, load, soleError } from './support.ts';

const services = { shop: { adapter: 'http' } };
const form = { type: 'object', properties: { amount: { type: 'number' } } };

describe('call', () => {
  const calling = (fields, steps?) => ({
    services,
    steps: { ...steps, a: auto({ call: 'refund', ...fields }) },
  });
  const each = { for_each: { items: 'run.params.ids', max_concurrent: 50 } };

  test('takes an input map, a list and a gate before it, and has an output of its own', () => {
    const reader = auto({ depends_on: ['a'], when: 'a.paid' });
    const asking = calling({ trust: 'human_confirmed', gate: { before: true } }, { reader });
    for (const workflow of [
      calling({ ...each, input_map: { id: 'context.item' } }),
      { ...asking, params_schema: closed({}) },
    ])
      expect(accepted(workflow)).toMatchObject({ warnings: [], notes: [] });
  });

  test.each([
    [{ handler: 'h', uses_service: 'ghost' }, "cannot have 'handler', 'uses_service'"],
    [{ wait: { seconds: 1 }, input_map: { a: 1 } }, "cannot have 'wait'"],
    [{ retry: { on_timeout: true } }, "cannot have 'retry'"],
    [{ idempotency_key: '{{ x }}' }, "cannot have 'idempotency_key'"],
    [{ config: { a: 1 } }, "cannot have 'config'"],
    [{ call: '{{ run.params.kind }}' }, "'call' must be"],
    [each, "this 'call' would send {}"],
  ])('is refused with %j', (fields, fix) => expect(soleError(calling(fields)).message).toContain(fix));

  test('counts as work after a gate, and as a write beside one', () => {
    const ask = gated({ gate: { choices: ['pay', 'deny'] } });
    expect(soleError(calling({ depends_on: ['ask'] }, { ask })).code).toBe('GATE_CHOICE_UNREAD');
    expect(accepted(calling({}, { ask })).notes).toMatchObject([
      { message: expect.stringContaining("This 'call' can run") },
    ]);
    expect(accepted(calling({ trust: 'human_confirmed' })).warnings).toMatchObject([
      { code: 'GATE_AFTER_EFFECT' },
    ]);
  });

  test('of an unknown workflow is a warning', () => {
    const warnings = (call, known) => withCallsChecked(load(calling({ call })), known).warnings;
    expect([...warnings('refund', ['refund']), ...warnings('orders', [])]).toEqual([]);
    expect(warnings('refnud', ['refund'])).toMatchObject([
      { code: 'CAPABILITY_MISSING', step: 'a', did_you_mean: 'refund', line: 8 },
    ]);
  });

  test('is refused in a plan', () => {
    const { errors } = loadPlan({ steps: [{ id: 'a', description: 'A.', call: 'refund' }] }, []);
    expect(errors).toEqual([expect.stringContaining('a plan cannot call')]);
  });
});

describe('output', () => {
  const giving = (total) => ({
    output: { total },
    steps: {
      order: agent({ output_schema: closed({ amount: {}, id: {} }) }),
      review: auto({ depends_on: ['order'], trust: 'human_confirmed', gate: { form } }),
      tidy: finalizer(),
    },
  });

  test.each([
    'context.resources.review.amount',
    { $template: '{{ context.resources.order.id }}' },
    { $expr: 'review.amount * 2' },
  ])('may hold %j', (value) => accepted(giving(value)));

  test.each([
    ['context.resources.order.amout', "Did you mean 'amount'?"],
    ['context.resources.order.amount', "Read 'context.resources.review.amount'"],
    ['context.resources.tidy.ok', 'finalizer'],
    ['context.pass', 'only inside a loop'],
    [{ $literal: '{{ run.params.x }}' }, "Write '$template'"],
  ])('may not hold %j', (value, fix) => expect(soleError(giving(value)).message).toContain(fix));
});

describe('repeat', () => {
  const repeat = (from?, until: unknown = 'run.params.done') => ({ from, until, max: 5 });
  const looping = (changes = {}) => {
    const steps = {
      plan: agent(),
      code: agent({ depends_on: ['plan'] }),
      aside: agent({ depends_on: ['code'] }),
      ci: auto({ depends_on: ['code'], handler: 'test', repeat: repeat('code', 'ci.green') }),
      ship: agent({ depends_on: ['ci'] }),
    };
    return {
      steps: Object.fromEntries(
        Object.entries(steps).map(([name, step]) => [name, { ...step, ...changes[name] }]),
      ),
    };
  };

  test.each([
    { code: { prompt: 'Try {{ context.pass }}: {{ context.previous.ci.log }}', when: 'context.pass < 4' } },
    { ci: { idempotency_key: '{{ run.id }}-{{ context.pass }}' } },
    {
      ci: { repeat: repeat('ci', { $expr: 'ci.failures == context.previous.ci.failures' }) },
      ship: { repeat: repeat() },
    },
    {
      ci: {
        repeat: repeat('code', "ci.choice == 'ship'"),
        trust: 'human_reviewed',
        gate: { choices: ['ship', 'again'] },
      },
    },
  ])('is accepted with %j', (changes) => expect(accepted(looping(changes)).warnings).toEqual([]));

  const usesPass = { when: 'context.pass < 4' };
  test.each([
    [{ code: usesPass, ci: { repeat: repeat('cod') } }, "Did you mean 'code'?"],
    [{ code: usesPass, ci: { repeat: repeat('aside') } }, 'does not come before'],
    [{ ci: { repeat: repeat('ship') } }, "Put 'repeat' on the loop's last step"],
    [{ code: usesPass, ci: { repeat: { ...repeat('code'), max: 1001 } } }, 'The most is 1000'],
    [{ ci: { repeat: repeat('code', 'ship.ok') } }, 'not an ancestor'],
    [{ ci: { repeat: repeat('code', "ci.state == '{{ run.params.x }}'") } }, 'with no braces'],
    [{ code: { repeat: repeat() } }, 'cannot nest or overlap'],
    [{ ship: { repeat: repeat('ci') } }, 'cannot nest or overlap'],
    [{ aside: usesPass }, 'only inside a loop'],
    [{ ship: { prompt: '{{ context.previous.ci.log }}' } }, 'only inside a loop'],
    [{ code: { when: 'context.previous.plan.ok' } }, "not in this step's loop"],
    [{ code: { when: 'context.previous.cii.ok' } }, "Did you mean 'ci'?"],
    [{ code: { when: 'ci.green' } }, "read 'context.previous.ci'"],
    [{ code: { when: "context.pass == '1'" } }, 'never equal'],
    [{ ci: { idempotency_key: '{{ run.id }}' } }, "Put '{{ context.pass }}' in it"],
  ])('is refused with %j', (changes, fix) => expect(soleError(looping(changes)).message).toContain(fix));

  test('is refused on a finalizer, and in loops that would wait for each other', () => {
    expect(soleError({ steps: { a: finalizer({ repeat: repeat() }) } }).key).toBe('repeat');
    const end = (from) => auto({ depends_on: ['a', 'b'], repeat: repeat(from) });
    expect(soleError({ steps: { a: auto(), b: auto(), c: end('a'), d: end('b') } }).message).toContain(
      "each other's end",
    );
  });
});

describe('compensate', () => {
  const refund = {
    service_method: 'create',
    operation: 'charges/{id}/refunds',
    input_map: { id: 'context.resources.pay.id' },
  };
  const paying = (compensate, fields?) => ({
    services,
    steps: {
      pay: auto({
        uses_service: 'shop',
        service_method: 'create',
        input_map: { amount: 'run.params.amount' },
        compensate,
        ...fields,
      }),
      ship: agent({ depends_on: ['pay'] }),
    },
  });
  const each = { for_each: { items: 'run.params.orders' } };

  test.each([
    [refund],
    [{ handler: 'refund', input_map: { note: { $template: '{{ context.resources.pay.id }}' } } }],
    [{ ...refund, input_map: { ...refund.input_map, order: 'context.item.id' } }, each],
  ])('may be %j', (compensate, fields) => expect(accepted(paying(compensate, fields)).warnings).toEqual([]));

  test.each([
    [{ ...refund, handler: 'refund' }, 'not both'],
    [{ operation: 'refunds' }, "Add 'service_method'"],
    [{ ...refund, uses_service: 'shp' }, "Did you mean 'shop'?"],
    [refund, "Did you mean 'shop'?", { uses_service: 'shp' }],
    [{ ...refund, input_map: { charge: 1 } }, "takes 'id' from the input"],
    [{ ...refund, input_map: { id: 'context.resources.ship.id' } }, 'not an ancestor'],
    [{ ...refund, input_map: { id: 'context.item' } }, 'does not run over one'],
    [
      { ...refund, timeout_seconds: 5, retry: { max_attempts: 2, on_timeout: true } },
      "needs 'idempotent: true'",
    ],
    [{ service_method: 'delete', operation: 'charges' }, 'would send {} for each item', each],
    [
      { handler: 'refund', input_map: { amount: 'run.params.amount' } },
      'can correct before it is sent',
      { trust: 'human_confirmed', gate: { before: true, form } },
    ],
  ])('may not be %j', (compensate, fix, fields) =>
    expect(soleError(paying(compensate, fields)).message).toContain(fix),
  );

  test('needs its handler to be deployed', () => {
    const capabilities = { handler: () => undefined, adapter: () => ({}) };
    expect(accepted(paying({ handler: 'refund' }), { capabilities }).warnings).toMatchObject([
      { code: 'CAPABILITY_MISSING', message: expect.stringContaining("no handler 'refund'") },
    ]);
  });
});

describe('a slip that would cost money', () => {
  const post = (fields) => auto({ uses_service: 'shop', service_method: 'create', ...fields });

  test('is to pay a list whose rejected items were passed over', () => {
    const input_map = { id: 'context.item' };
    const paying = (items, on_item_error) => ({
      services,
      steps: {
        ask: auto({ call: 'approve', input_map, for_each: { items: 'run.params.ids', on_item_error } }),
        pay: post({ depends_on: ['ask'], input_map, for_each: { items } }),
      },
    });
    expect(soleError(paying('run.params.ids', 'continue')).message).toContain("that 'ask' rejected");
    accepted(paying('run.params.ids', 'fail'));
    accepted(paying('context.resources.ask.results', 'continue'));
  });

  test('is to refund a sum that the approver can correct', () => {
    const input_map = { amount: { $expr: 'run.params.net + run.params.tax' } };
    const refunding = (input) => ({
      services,
      steps: {
        pay: post({
          trust: 'human_confirmed',
          gate: { before: true, form },
          input_map,
          compensate: { handler: 'refund', input_map: input },
        }),
      },
    });
    expect(soleError(refunding(input_map)).code).toBe('UNCORRECTED_VALUE_READ');
    accepted(refunding({ amount: 'context.resources.pay.amount', tax: 'run.params.tax' }));
  });

  test('is to report a failure in a step, which keeps the run from being undone', () => {
    const steps = {
      book: post({ compensate: { handler: 'reverse' } }),
      pay: post({ depends_on: ['book'] }),
      tell: post({ depends_on: ['pay'], trigger_rule: 'one_failed' }),
    };
    expect(accepted({ services, steps }).notes).toMatchObject([
      { message: expect.stringContaining("'book' is not undone") },
    ]);
  });
});
