import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SluiceClient } from '../../client/client.ts';
import { startDeployment } from '../support/deployment.ts';
import { until } from '../support/until.ts';
import { SECRET, TIMED_HMAC, timedHmac } from './hooks/support.ts';
import { workflow } from './workflows.ts';

const POLICIES = ['allow', 'reject', 'replace', 'queue'];
const about = (on_conflict) => ({ key: '{{ run.params.ticket }}', on_conflict });
const hear = { description: 'Wait.', execution: 'auto', wait: { event: 'reply', timeout_seconds: 600 } };

const auth = { mode: 'shared_secret', header: 'X-Key', secret_from: 'HOOK' };
const params_map = { ticket: 'body.ticket' };

const WORKFLOWS = [
  ...POLICIES.map((id) => workflow(id, { subject: about(id) })),
  workflow('desk', {
    subject: about('queue'),
    steps: { hear },
    events: { reply: { auth, subject_from: 'body.ticket', dedup: { id_from: 'body.id' } } },
  }),
  workflow('chatty', {
    subject: about('allow'),
    steps: { hear, draft: { description: 'Write.', execution: 'agent' } },
    events: { reply: { auth, subject_from: 'body.ticket', dedup: { id_from: 'body.id' } } },
  }),
  workflow('pulls', {
    subject: { key: '{{ run.params.repo }}#{{ run.params.ticket }}' },
    params_schema: { properties: { repo: { default: 'main' } } },
    steps: { hear: { ...hear, input_schema: { required: ['n'], properties: { n: { type: 'integer' } } } } },
    trigger: {
      type: 'webhook',
      auth: TIMED_HMAC,
      filter: { path: 'body.kind', value: 'opened' },
      params_map,
    },
    events: {
      reply: {
        auth: TIMED_HMAC,
        filter: { path: 'body.kind', value: 'review' },
        subject_from: params_map,
        params_map: { n: 'body.n' },
      },
    },
  }),
  workflow('by-id', { steps: { hear }, events: { reply: { auth, run_from: 'query.run' } } }),
  workflow('signed', {
    subject: about('allow'),
    steps: { hear },
    events: { reply: { auth: { ...TIMED_HMAC, timestamp_header: undefined }, subject_from: 'query.ticket' } },
  }),
  workflow('asked', {
    subject: about('reject'),
    steps: { draft: { description: 'Write.', execution: 'agent' } },
    output: { all: 'context.resources.draft' },
    trigger: {
      type: 'webhook',
      auth,
      params_map,
      dedup: { id_from: 'body.id' },
      result_map: { answer: 'context.resources.draft.text', absent: 'context.resources.draft.other' },
    },
  }),
];

let sluice;
beforeAll(async () => {
  const files = Object.fromEntries(WORKFLOWS.map((each) => [`${each.id}/workflow.yaml`, each]));
  sluice = await startDeployment({ files: { ...files, '.env': `HOOK=${SECRET}` } });
});
afterAll(() => sluice.stop());

const start = (workflow_id, ticket, more) =>
  sluice.tool('start_run', { workflow_id, params: { ticket }, ...more });
const state = (run_id) => sluice.tool('get_run_state', { run_id, include_outputs: true });
const finish = (run_id, params) => sluice.tool('execute_step', { run_id, command: 'draft', params });
const post = (path, body, headers) =>
  sluice.rest('POST', `/hooks/${path}`, { body, token: null, headers: { 'x-key': SECRET, ...headers } });
const atOnce = (count, make) => Promise.all(Array.from({ length: count }, make));
const hasWork = ({ next_actions }) => next_actions[0]?.instruction.tool === 'execute_step';
const working = async (runs) => (await Promise.all(runs.map(({ run_id }) => state(run_id)))).filter(hasWork);

describe('simultaneous starts', () => {
  test('under reject, create one run', async () => {
    const ticket = randomUUID();
    const replies = await atOnce(10, () =>
      sluice.rest('POST', '/v1/runs', { body: { workflow_id: 'reject', params: { ticket } } }),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, ...Array(9).fill(409)]);
    expect(new Set(replies.map(({ body }) => body.error_details?.run_id ?? body.run_id)).size).toBe(1);
  });

  test('under replace, leave one run open', async () => {
    const ticket = randomUUID();
    const runs = await atOnce(10, () => start('replace', ticket));
    const phases = await Promise.all(runs.map(async ({ run_id }) => (await state(run_id)).run_phase));
    expect(phases.sort()).toEqual([...Array(9).fill('aborted'), 'running']);
    expect(await working(runs)).toHaveLength(1);
  });

  test('under queue, take turns, through a crash too', async () => {
    const ticket = randomUUID();
    const runs = await atOnce(4, () => start('queue', ticket));
    for (const turn of runs.keys()) {
      if (turn === 2) await sluice.restart({ crash: true });
      const holders = await working(runs);
      expect(holders).toHaveLength(1);
      await finish(holders[0].run_id);
    }
  });

  test.each(POLICIES)('with one idempotency key are one run under %s', async (policy) => {
    const ticket = randomUUID();
    const runs = await atOnce(5, () => start(policy, ticket, { idempotency_key: ticket }));
    expect(new Set(runs.map(({ run_id }) => run_id)).size).toBe(1);
    expect(runs.filter(hasWork)).toHaveLength(5);
  });
});

test('a start with no value for the key is refused', async () => {
  const { status, body } = await sluice.rest('POST', '/v1/runs', { body: { workflow_id: 'allow' } });
  expect([status, body.errors]).toEqual([422, [expect.stringContaining('run.params.ticket')]]);
});

test('a batch joins the line in its own order', async () => {
  const items = Array(5).fill({ params: { ticket: randomUUID() } });
  const { started } = await sluice.tool('start_run_batch', { workflow_id: 'replace', items });
  await until(async () => expect(await working(started)).toMatchObject([{ run_id: started[4].run_id }]));
  const rejected = await sluice.tool('start_run_batch', { workflow_id: 'reject', items });
  expect(rejected.failed.map(({ index }) => index)).toEqual([1, 2, 3, 4]);
});

test('simultaneous reruns of a key take one place, at the back', async () => {
  const ticket = randomUUID();
  const keyed = { idempotency_key: ticket, on_terminal_match: 'rerun_if_failed' };
  const [first, second] = [await start('queue', ticket, keyed), await start('queue', ticket)];
  await sluice.tool('abandon_run', { run_id: first.run_id });
  const reruns = await atOnce(4, () => start('queue', ticket, keyed));
  expect(await working([second, ...reruns])).toMatchObject([{ run_id: second.run_id }]);
  await finish(second.run_id);
  expect(await working(reruns)).toMatchObject(Array(4).fill({ run_id: reruns[0].run_id }));
});

test('a run that is purged and imported again holds no lock', async () => {
  const ticket = randomUUID();
  const [first, second] = [await start('queue', ticket), await start('queue', ticket)];
  await sluice.tool('abandon_run', { run_id: first.run_id });
  const { body: bundle } = await sluice.rest('GET', `/v1/runs/${first.run_id}/export`);
  expect((await sluice.rest('DELETE', `/v1/runs/${first.run_id}`)).status).toBe(200);
  expect((await sluice.rest('POST', '/v1/runs/import', { body: bundle })).body.verified).toBe(true);
  expect(hasWork(await state(second.run_id))).toBe(true);
});

describe('an event by subject', () => {
  const send = (subject, body, options) =>
    sluice.rest('POST', `/v1/workflows/desk/events/reply?${new URLSearchParams({ subject })}`, {
      body,
      ...options,
    });

  test('reaches the oldest open run, and a repeat does not reach the next', async () => {
    const ticket = `#1 & ${randomUUID()}`;
    const [first, second] = [await start('desk', ticket), await start('desk', ticket)];
    const headers = { 'idempotency-key': 'mail-1' };
    const replies = [await send(ticket, { n: 1 }, { headers }), await send(ticket, { n: 1 }, { headers })];
    expect(replies.map(({ body }) => [body.run_id, body.deduped])).toEqual([
      [first.run_id, false],
      [first.run_id, true],
    ]);
    await send(ticket, { n: 2 });
    expect((await state(second.run_id)).outputs).toEqual({ hear: { n: 2 } });
    expect((await send(ticket, {})).status).toBe(404);
  });

  test('reaches a run whose subject is a number', async () => {
    const { run_id } = await start('desk', 4711);
    expect((await send('4711', {})).body).toMatchObject({ run_id, run_phase: 'completed' });
  });

  test('is sent by the client', async () => {
    const subject = randomUUID();
    const { run_id } = await start('desk', subject);
    const client = new SluiceClient({ url: sluice.url, token: sluice.admin });
    const sent = () =>
      client.sendEvent({ workflow_id: 'desk', subject }, 'reply', {}, { idempotency_key: 'a' });
    expect([await sent(), await sent()]).toMatchObject([
      { run_id, deduped: false },
      { run_id, deduped: true },
    ]);
  });

  test('is 404 for a sender that is confined to other workflows', async () => {
    const ticket = randomUUID();
    await start('desk', ticket);
    const token = await sluice.token(['sender'], { workflows: ['queue'] });
    expect((await send(ticket, {}, { token })).status).toBe(404);
  });
});

describe('an event by webhook', () => {
  test('reaches one run however many copies come, and is listed', async () => {
    const ticket = randomUUID();
    const [first, second] = [await start('desk', ticket), await start('desk', ticket)];
    const event = { id: 'mail-1', ticket, text: `Is it ${SECRET}?` };
    expect((await post('desk/events/reply', event, { 'x-key': 'wrong' })).status).toBe(403);
    const replies = await atOnce(5, () => post('desk/events/reply', event));
    expect(replies.map(({ status, body }) => [status, body.run_id]).sort()).toEqual(
      [200, 200, 200, 200, 202].map((status) => [status, first.run_id]),
    );
    expect((await state(first.run_id)).outputs.hear).toEqual({ ...event, text: 'Is it [redacted]?' });
    expect((await state(second.run_id)).run_phase).toBe('running');

    expect((await post('desk/events/reply', { id: 'mail-2' })).body.error).toBe('run_unresolvable');
    expect((await post('desk/events/reply', { id: 'mail-3', ticket: 'T-0' })).status).toBe(404);
    const { body } = await sluice.rest('GET', '/v1/workflows/desk/deliveries');
    expect([body.deliveries.length, body.deliveries[0]]).toMatchObject([
      7,
      { event: 'reply', status: 'rejected', reason: expect.stringContaining("'T-0'") },
    ]);
  });

  test('finds a key of several params, is filtered and mapped, and may share a signature with the trigger', async () => {
    const { run_id } = await start('pulls', 12);
    const signed = (path, event) =>
      post(path, JSON.stringify(event), {
        ...timedHmac(JSON.stringify(event)),
        'content-type': 'application/json',
      });
    const review = { kind: 'review', ticket: 12, n: 3, unmapped: true };
    expect((await signed('pulls/events/reply', { ...review, kind: 'push' })).body.status).toBe('ignored');
    expect((await signed('pulls/events/reply', { ...review, n: 'x' })).body.error).toBe('params_invalid');
    expect((await signed('pulls', review)).body.status).toBe('ignored');
    expect((await signed('pulls/events/reply', review)).status).toBe(202);
    expect((await state(run_id)).outputs).toEqual({ hear: { n: 3 } });
  });

  test('reaches a run by its id, in its own workflow alone', async () => {
    const [own, ended, other] = await Promise.all(
      ['by-id', 'by-id', 'desk'].map((id) => start(id, randomUUID())),
    );
    await sluice.tool('abandon_run', { run_id: ended.run_id });
    const ids = [own.run_id, ended.run_id, other.run_id, 'nonsense'];
    const replies = await Promise.all(ids.map((id) => post(`by-id/events/reply?run=${id}`, {})));
    expect(replies.map(({ status }) => status)).toEqual([202, 409, 404, 404]);
  });

  test('is refused, and listed so, if it is no repeat and its step has had one', async () => {
    const { run_id } = await start('chatty', 'T-1');
    const replies = [];
    for (const id of ['a', 'b', 'a']) replies.push(await post('chatty/events/reply', { id, ticket: 'T-1' }));
    expect(replies.map(({ status, body }) => [status, body.error ?? body.status])).toEqual([
      [202, 'accepted'],
      [409, 'event_discarded'],
      [200, 'deduplicated'],
    ]);
    const { body } = await sluice.rest('GET', '/v1/workflows/chatty/deliveries');
    expect(body.deliveries[1]).toMatchObject({ status: 'rejected', event_id: 'b', run_id });
  });

  test('cannot be copied to another run by changing what is not signed', async () => {
    const runs = await Promise.all(['a', 'b'].map((ticket) => start('signed', ticket)));
    const send = async (ticket, body = '{"paid":true}') => {
      const headers = { ...timedHmac(body), 'content-type': 'application/json' };
      return (await post(`signed/events/reply?ticket=${ticket}`, body, headers)).status;
    };
    expect(await send('mistyped')).toBe(404);
    const first = await Promise.all([send('a'), send('b')]);
    expect(first.toSorted()).toEqual([202, 409]);
    const [had, other] = first[0] === 202 ? ['a', 'b'] : ['b', 'a'];
    const next = await start('signed', had);
    expect([await send(had), await send(other)]).toEqual([200, 409]);
    const phases = await Promise.all(
      [...runs, next].map(async ({ run_id }) => (await state(run_id)).run_phase),
    );
    expect(phases.sort()).toEqual(['completed', 'running', 'running']);
    expect(await send(other, '{"paid":true,"n":2}')).toBe(202);
  });

  test("keeps its path from another workflow's trigger", async () => {
    const trigger = { type: 'webhook', auth, path: '/desk/events/reply' };
    const source = JSON.stringify(workflow('squatter', { trigger }));
    const { body } = await sluice.rest('POST', '/v1/workflows', { body: { source } });
    expect(body.errors).toEqual([expect.stringContaining("workflow 'desk'")]);
  });
});

describe("a sender's result", () => {
  const ask = (id, headers) => post('asked', { id, ticket: id }, headers);
  const read = ({ status_path, token }, headers) => sluice.rest('GET', status_path, { token, headers });

  test('is read with its token, and holds only what result_map names', async () => {
    const [{ status, headers, body }, other] = [await ask('a'), await ask('b')];
    const { run_id, status_path, token } = body;
    expect([status, body.run_phase, headers.get('location'), headers.get('retry-after')]).toEqual([
      202,
      'running',
      status_path,
      '1',
    ]);
    expect((await read(body)).body).toEqual({ run_id, run_phase: 'running' });
    for (const wrong of [null, other.body.token, sluice.admin, SECRET])
      expect((await read({ status_path, token: wrong })).status).toBe(403);
    expect((await sluice.rest('GET', `/v1/runs/${run_id}`, { token })).status).toBe(401);

    await finish(run_id, { text: 'Yes.', private: 1 });
    expect((await read(body)).body).toEqual({ run_id, run_phase: 'completed', result: { answer: 'Yes.' } });
    expect((await ask('a')).body).toMatchObject({ status: 'deduplicated', status_path, token });
    await sluice.tool('abandon_run', { run_id: other.body.run_id, reason: 'Private.' });
    expect((await read(other.body)).body).toEqual({ run_id: other.body.run_id, run_phase: 'abandoned' });
    await sluice.rest('DELETE', `/v1/runs/${run_id}`);
    expect((await read(body)).status).toBe(404);
  });

  test('is waited for by a delivery and by a GET', async () => {
    const { body } = await ask('c');
    const prefer = 'respond-async, wait=600';
    const waiting = [ask('c', { prefer }), read(body, { prefer })];
    expect((await ask('d', { prefer: 'wait=1' })).status).toBe(202);
    await finish(body.run_id, { text: 'Yes.' });
    for (const reply of await Promise.all(waiting))
      expect([reply.status, reply.body.result, reply.headers.get('preference-applied')]).toEqual([
        200,
        { answer: 'Yes.' },
        'wait=25',
      ]);
  });

  test('is not given to a delivery that its subject refuses', async () => {
    await ask('e');
    const replies = [await post('asked', { id: 'f', ticket: 'e' }), await post('asked', { id: 'g' })];
    expect(replies.map(({ status, body }) => [status, body.error, body.token])).toEqual([
      [409, 'run_already_active', undefined],
      [400, 'params_invalid', undefined],
    ]);
  });
});
