import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestWorker } from '../../support/test-worker.ts';
import { copies, hooked, SECRET, statuses, TIMED_HMAC, timedHmac } from './support.ts';

const ADMIN = 'an admin token for these tests';
const NOT_CREATED = { status: 500, body: { error: 'run_not_created', status: 'rejected' } };

let runtime;
let skew = 0;

async function send(path, body, headers) {
  const response = await runtime.dispatchFetch(`http://127.0.0.1${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  });
  const called = JSON.parse(response.headers.get('x-called'));
  return { status: response.status, body: await response.json(), called };
}

const admin = (path, body) => send(path, JSON.stringify(body), { authorization: `Bearer ${ADMIN}` });
const signed = (path, body, headers) =>
  send(path, body, { ...timedHmac(body, Date.now() + skew), ...headers });

function skip(ms) {
  skew += ms;
  return send('/healthz', undefined, { 'x-skip-ms': ms });
}

beforeAll(async () => {
  runtime = startTestWorker(resolve(import.meta.dirname, 'watched-worker.ts'), {
    bindings: { SLUICE_ADMIN_TOKEN: ADMIN, SLUICE_SECRET: 'a root secret for these tests', HOOK: SECRET },
  });
  for (const workflow of [
    hooked('keyed', { dedup: { id_from: 'body.id' } }),
    hooked('brief', { dedup: { id_from: 'body.id', ttl_minutes: 1 } }),
    hooked('timed', { auth: TIMED_HMAC }),
  ]) {
    expect((await admin('/v1/workflows', { source: JSON.stringify(workflow) })).status).toBe(201);
  }
});
afterAll(() => runtime.dispose());

test('a crash between taking the id and starting the run does not use the id up', async () => {
  const cutOff = await send('/hooks/keyed', '{"id":"crash"}', { 'x-down': 'RUNS' });
  expect(cutOff).toMatchObject(NOT_CREATED);
  expect(cutOff.called).toContainEqual(expect.stringMatching(/^RUN_KEYS/));
  const retries = await copies(3, () => send('/hooks/keyed', '{"id":"crash"}'));
  expect(statuses(retries)).toEqual([200, 200, 202]);
  const { deliveries } = (await admin('/v1/workflows/keyed/deliveries')).body;
  expect(deliveries[3]).toMatchObject({
    status: 'rejected',
    reason: expect.stringMatching(/^run_not_created/),
  });
});

test('a sender whose event has no id is not told that no run was created', async () => {
  const { status, body } = await send('/hooks/keyed', '{}', { 'x-down': 'RUNS' });
  expect([status, body.error, body.status]).toEqual([500, 'outcome_unknown', 'unknown']);
  expect(body.message).toContain(`Run ${body.run_id} may have started`);
});

test.each(['RUNS', 'REPLAY_GUARDS'])('a signature is not used up while %s is down', async (binding) => {
  const body = JSON.stringify({ binding });
  expect(await signed('/hooks/timed', body, { 'x-down': binding })).toMatchObject(NOT_CREATED);
  expect((await signed('/hooks/timed', body)).status).toBe(202);
});

test('a log that is down refuses no sender', async () => {
  expect((await send('/hooks/keyed', '{}', { 'x-down': 'DELIVERY_LOGS' })).status).toBe(202);
});

test("unknown paths and bad signatures reach no object, but to refresh the isolate's table of paths", async () => {
  await send('/hooks/timed', '{}');
  const began = Date.now();
  const called = [];
  for (let n = 0; n < 40; n++) {
    const reply = await send(n % 2 ? '/hooks/timed' : `/hooks/absent-${n}`, '{}');
    expect(reply.status).toBe(403);
    called.push(...reply.called);
  }
  expect(called.filter((name) => name !== 'REGISTRY/registry')).toEqual([]);
  // The base of links and the names of secrets are read beside the table.
  expect(called.length).toBeLessThanOrEqual(3 * Math.ceil((Date.now() - began) / 1000));
});

test('no object sees even half of a burst', async () => {
  const replies = await copies(24, (n) =>
    n % 2 ? send('/hooks/keyed', `{"id":${n}}`) : signed('/hooks/timed', `{"n":${n}}`),
  );
  expect(statuses(replies)).toEqual(Array(24).fill(202));
  const called = replies
    .flatMap(({ called }) => [...new Set(called)])
    .filter((name) => !/^REGISTRY/.test(name));
  for (const name of called) expect(called.filter((other) => other === name).length).toBeLessThan(12);
});

test("an id is held for ttl_minutes from its run's start, and then passes to one new run", async () => {
  const copy = (body = '{"id":"a"}') => send('/hooks/brief', body);
  const first = await copy();
  await send('/hooks/keyed', '{"id":"a"}');
  await skip(40_000);
  expect((await copy()).body).toEqual({
    status: 'deduplicated',
    run_id: first.body.run_id,
    run_phase: 'running',
  });
  await skip(21_000);
  expect((await copy('{"id":"a","n":"x"}')).status).toBe(400);
  const later = await copies(5, () => copy());
  expect(statuses(later)).toEqual([200, 200, 200, 200, 202]);
  expect(new Set([first, ...later].map(({ body }) => body.run_id)).size).toBe(2);
  expect((await send('/hooks/keyed', '{"id":"a"}')).status).toBe(200);
});

test('a signature is refused within its window, and starts no second run after it', async () => {
  const again = async () => (await signed('/hooks/timed', '{"same":true}')).status;
  expect(await again()).toBe(202);
  await skip(280_000);
  expect(await again()).toBe(403);
  await skip(22_000);
  expect([await again(), await again()]).toEqual([200, 403]);
});
