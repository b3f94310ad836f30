import { describe, expect, test } from 'vitest';
import { fault } from '../../../engine/base/errors/workflow-error.ts';
import { loadWorkflow } from '../../../engine/definition/workflow/load.ts';
import { HostedRun } from '../../support/hosted-run.ts';
import { SimulatedFamily } from '../../support/simulated-family.ts';
import {
  ADMIN,
  agent,
  auto,
  compile,
  finalizer,
  never,
  offered,
  started,
} from '../../support/simulated-run.ts';

const KEY = 'ticket-{{ run.params.id }}';
const admin = (run, method, argument = {}) => run.call(method, argument, { by: ADMIN });
const phaseOf = async (run) => (await run.state()).run_phase;
const success = { kind: 'success', output: {} };

function desk(on_conflict, steps = { work: agent() }, code = {}, others = {}) {
  const family = new SimulatedFamily(
    { job: { steps, subject: { key: KEY, on_conflict } }, ...others },
    { code },
  );
  return { family, start: (id = 1, options) => family.start('job', { id }, options) };
}

describe('the key', () => {
  const auth = { mode: 'github', secret_from: 'HOOK' };
  const hooked = { trigger: { type: 'webhook', auth, params_map: { number: 'body.n' } } };
  const errorsOf = (subject, top) =>
    loadWorkflow(
      JSON.stringify({ id: 'job', name: 'Job', version: 1, subject, steps: { a: agent() }, ...top }),
      {
        readFile: () => undefined,
      },
    ).errors.map(({ message }) => message);

  test.each([
    [{ key: '{{ context.resources.a.id }}' }, /before the run exists/],
    [{ key: '{{ run.id }}' }, /before the run exists/],
    [{ key: '{{ params.id }}' }, /not a path that can be filled in/],
    [{ key: 'run.params.id' }, /all runs would share one subject/],
    ...['$id', '{id}', 'body.id', 'pr-run.params.id'].map((key) => [{ key }, /share one subject/]),
    [{ key: 'ticket' }, /share one subject/, { params_schema: { properties: { ticket: {} } } }],
    [{ key: 'number' }, /share one subject/, hooked],
    [{ key: '{{ run.params.id | shout }}' }, /shout/],
    [{ key: KEY, on_conflict: 'queued' }, /'queue'/],
    [{ on_conflict: 'queue' }, /key/],
    [{ key: '{{ run.params.tiket }}' }, /'ticket'/, { params_schema: { properties: { ticket: {} } } }],
    [{ key: KEY }, /No scheduled run could start/, { trigger: { type: 'schedule', cron: '0 9 * * *' } }],
    [{ key: KEY }, /No delivery could start a run.*'id'/, hooked],
  ])('%j is refused at load', (subject, message, top) => {
    expect(errorsOf(subject, top)).toEqual([expect.stringMatching(message)]);
  });

  test('may read a param that its webhook does not map, if it has a default', () => {
    expect(errorsOf({ key: '{{ run.params.id | default: all }}' }, hooked)).toEqual([]);
    const params_schema = { type: 'object', properties: { id: { default: 1 } } };
    expect(errorsOf({ key: KEY }, { ...hooked, params_schema })).toEqual([]);
  });

  test('may be fixed text, for one run at a time', () => expect(errorsOf({ key: 'deploy' })).toEqual([]));

  test.each([{}, { id: null }, { id: ' ' }, { id: [] }, { id: { n: 1 } }, { id: 'x'.repeat(500) }])(
    'refuses the params %j',
    (params) => {
      expect(() => compile({ a: agent() }, { subject: { key: KEY } }).checkParams(params)).toThrow(
        /subject\.key/,
      );
    },
  );
});

test('allow starts another, and the state and the record show the subject', async () => {
  const { start } = desk(undefined);
  const [, second] = [await start(), await start()];
  expect(offered(second.reply)).toEqual(['work']);
  expect([(await second.state()).subject, (await second.record()).subject]).toEqual(['ticket-1', 'ticket-1']);
});

test('a run with no subject sends no message, and one that is alone sends two', async () => {
  const { family, start } = desk('queue', undefined, {}, { plain: { steps: { work: agent() } } });
  const sent = [];
  family.network = (method, send) => sent.push(method) && send();
  await (await family.start('plain', {})).answer('work');
  expect(sent).toEqual([]);
  await (await start()).answer('work');
  expect(sent).toEqual(['join', 'leave']);
});

describe('reject', () => {
  test('names the open run, creates nothing, and lets other subjects and later runs start', async () => {
    const { start } = desk('reject');
    const [first, second, other] = [await start(), await start(), await start(2)];
    expect(second.reply).toMatchObject({
      error_code: 'STATE_RUN_ALREADY_ACTIVE',
      error_details: { run_id: first.id },
    });
    expect([second.log, offered(other.reply)]).toEqual([[], ['work']]);
    await first.answer('work');
    expect(offered((await start()).reply)).toEqual(['work']);
  });

  test('is not held up by a start that crashed after taking its place', async () => {
    const { family, start } = desk('reject');
    const lost = family.run();
    family.network = async (_, send) => send().finally(() => lost.crash());
    void lost.service.start(
      { runId: lost.id, caller: ADMIN },
      { definitionHash: lost.workflow.hash, params: { id: 1 } },
    );
    await lost.pass(0);
    family.network = (_, send) => send();
    expect([lost.log, family.lines.get('job ticket-1').length]).toEqual([[], 1]);
    expect(offered((await start()).reply)).toEqual(['work']);
  });
});

describe('replace', () => {
  test('aborts the older run, and starts once its finalizers are done', async () => {
    let finish;
    const steps = {
      set_up: auto({ handler: 'ok' }),
      work: agent({ depends_on: ['set_up'] }),
      tidy: finalizer({ handler: 'tidy', on_outcome: 'abort' }),
    };
    const { family, start } = desk('replace', steps, {
      tidy: () => new Promise((resolve) => (finish = resolve)),
    });
    const older = await start();
    const newer = family.run();
    const reply = newer.service.start(
      { runId: newer.id, caller: ADMIN, command: 'start' },
      { definitionHash: newer.workflow.hash, params: { id: 1 }, wait: true },
    );
    await newer.pass(1000);
    expect((await older.record()).terminal_reason).toContain(newer.id);
    expect(newer.calls).toEqual([]);
    finish(success);
    expect(offered((await reply).reply)).toEqual(['work']);
  });

  test('does not let a resumed run replace a newer one', async () => {
    const { start } = desk('replace');
    const older = await start();
    await admin(older, 'abandon');
    const newer = await start();
    expect((await admin(older, 'resume')).error_code).toBe('STATE_RUN_ALREADY_ACTIVE');
    expect([await phaseOf(older), await phaseOf(newer)]).toEqual(['abandoned', 'running']);
  });
});

describe('queue', () => {
  test('offers nothing, says why, and tells the agent to wait', async () => {
    const { start } = desk('queue', { work: agent({ answer_timeout_seconds: 60 }) });
    const [first, second] = [await start(), await start()];
    expect(second.reply).toMatchObject({
      run_phase: 'running',
      context_hint: expect.stringMatching(/queued/),
    });
    expect(offered(second.reply)).toEqual(['get_run_state']);
    expect(await second.answer('work')).toMatchObject({
      status: 'blocked',
      context_hint: expect.stringMatching(/ticket-1/),
    });
    expect((await admin(second, 'cleanup')).error_code).toBe('STATE_TRANSITION_DENIED');
    await first.pass(61_000);
    const state = await second.state();
    expect([await phaseOf(first), state.queued, offered(state)]).toEqual(['failed', undefined, ['work']]);
  });

  test('holds the lock while an undo needs an admin', async () => {
    let isBroken = true;
    const undo = () => (isBroken ? fault('ENGINE_HANDLER_FAILED', 'No.') : success);
    const steps = {
      pay: auto({ handler: 'ok', compensate: { handler: 'undo' } }),
      work: agent({ depends_on: ['pay'] }),
    };
    const { start } = desk('queue', steps, { undo });
    const [first, second] = [await start(), await start()];
    await admin(first, 'abort');
    await first.pass(60_000);
    expect((await second.state()).queued).toBe(true);
    isBroken = false;
    await admin(first, 'drain');
    expect(offered(await second.state())).toEqual(['work']);
  });

  test('keeps the finalizers of a run that was aborted in the queue until its turn', async () => {
    const { start } = desk('queue', {
      work: agent(),
      tidy: finalizer({ handler: 'ok', on_outcome: 'always' }),
    });
    const [first, second, third] = [await start(), await start(), await start()];
    await admin(second, 'abort');
    await second.pass(2000);
    expect([second.calls.length, second.reports.at(-1).stuck]).toEqual([0, undefined]);
    await first.answer('work');
    await first.pass(0);
    expect([second.calls.length, offered(await third.state())]).toEqual([1, ['work']]);
  });

  test('puts a resumed run at the back', async () => {
    const { start } = desk('queue');
    const [first, second] = [await start(), await start()];
    await admin(first, 'abandon');
    expect(offered(await admin(first, 'resume'))).toEqual(['get_run_state']);
    await second.answer('work');
    expect(offered(await first.state())).toEqual(['work']);
  });

  test("makes a child a lock over several steps, which its parent's ending frees", async () => {
    const parent = { steps: { locked: auto({ call: 'job', input_map: { id: { $literal: 1 } } }) } };
    const { family } = desk('queue', { work: auto({ handler: 'slow' }) }, { slow: never }, { parent });
    const [first] = [
      await family.start('parent', {}, { wait: false }),
      await family.start('parent', {}, { wait: false }),
    ];
    await first.pass(0);
    expect(family.of('job').map(({ calls }) => calls.length)).toEqual([1, 0]);
    await admin(first, 'abort');
    expect(family.of('job').map(({ calls }) => calls.length)).toEqual([1, 1]);
  });

  test('refuses a child that would wait for any of its ancestors', async () => {
    const calling = (call) => ({ next: auto({ call, input_map: { id: 'run.params.id' } }) });
    const others = { root: { steps: calling('job') }, between: { steps: calling('job') } };
    const { family } = desk('queue', calling('between'), {}, others);
    const root = await family.start('root', { id: 1 });
    await root.pass(0);
    expect((await root.record()).terminal_reason).toMatch(/is waiting for this run/);
  });

  test('refuses to purge a run whose child is still cleaning up', async () => {
    const child = { steps: { work: agent(), tidy: finalizer({ handler: 'slow', on_outcome: 'always' }) } };
    const { family } = desk('queue', { part: auto({ call: 'child' }) }, { slow: never }, { child });
    family.Run = HostedRun;
    const first = await family.start('job', { id: 1 });
    await admin(first, 'abort');
    expect(await first.purge()).toMatchObject({ errors: [expect.stringMatching(/holds its subject/)] });
  });
});

test.each([
  [undefined, { key: KEY, on_conflict: 'queue' }, 'STATE_TRANSITION_DENIED'],
  [{ key: KEY }, { key: 'case-{{ run.params.id }}', on_conflict: 'reject' }, 'STATE_TRANSITION_DENIED'],
  [{ key: KEY }, { key: '{{ run.params.other }}', on_conflict: 'replace' }, 'STATE_TRANSITION_DENIED'],
  [{ key: KEY }, { key: KEY, on_conflict: 'queue' }, undefined],
  [undefined, { key: KEY }, undefined],
  [{ key: KEY, on_conflict: 'queue' }, undefined, undefined],
])('an upgrade from the subject %j to %j gives %s', async (before, after, code) => {
  const steps = { work: agent() };
  const run = await new SimulatedFamily({ job: { steps, subject: before } }).start('job', { id: 1 });
  const next = compile(steps, { id: 'job', subject: after });
  run.workflows.set(next.hash, next);
  expect((await admin(run, 'upgrade', { definitionHash: next.hash })).error_code).toBe(code);
});

test("an event's key marks a repeat only for as long as it lasts", async () => {
  const hear = auto({ wait: { event: 'reply' }, repeat: { until: 'hear.done == true', max: 9 } });
  const run = await desk('allow', { hear }).start();
  const event = {
    workflowId: 'job',
    subject: 'ticket-1',
    name: 'reply',
    body: {},
    key: 'a',
    keyLastsMs: 60_000,
  };
  const isRepeat = async () => (await admin(run, 'sendSubjectEvent', event)).deduped;
  expect([await isRepeat(), await isRepeat()]).toEqual([false, true]);
  await run.pass(60_000);
  expect([await isRepeat(), await isRepeat()]).toEqual([false, true]);
});

test('a write does not send what was redacted from an event', async () => {
  const steps = {
    hear: auto({ wait: { event: 'reply' } }),
    send: auto({
      depends_on: ['hear'],
      uses_service: 'shop',
      service_method: 'create',
      operation: 'notes',
      input_map: { text: 'context.resources.hear.text' },
    }),
  };
  const run = await started(steps, { services: { shop: { adapter: 'ok' } } });
  await admin(run, 'sendEvent', { name: 'reply', body: { text: '[redacted]' }, redacted: true });
  expect([run.calls, (await run.record()).terminal_reason]).toEqual([
    [],
    expect.stringMatching(/the event 'reply'/),
  ]);
});
