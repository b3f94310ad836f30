import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { answerPath } from '../../durable-objects/run/outbox/answer-tokens.ts';
import { laterFormat } from '../../engine/base/errors/later-format.ts';
import './operations.ts';

// The local runtime cannot be made to fail on demand, so these run the Worker's code against objects that do.
const { fetch: serve } = (await import('../../worker/app.ts')).default;

const RUN = '/v1/runs/00000000-0000-4000-8000-000000000000';

beforeEach(() => {
  vi.stubGlobal('scheduler', { wait: async () => {} });
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(() => vi.restoreAllMocks());

async function call(method, path, { marks, env, token = 'first' } = {}) {
  const getByName = vi.fn(() => {
    throw Object.assign(new Error('at /srv/inner.ts:1'), marks);
  });
  const objects = Object.fromEntries(
    ['RUNS', 'REGISTRY', 'RUN_INDEX', 'CREDENTIALS'].map((name) => [name, { getByName }]),
  );
  const request = new Request(`http://127.0.0.1${path}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
  });
  const response = await serve(request, {
    ...objects,
    SLUICE_ADMIN_TOKEN: 'first\n',
    SLUICE_SECRET: 'root',
    ...env,
  });
  const body = await response.json();
  expect(JSON.stringify(body)).not.toContain('inner.ts');
  const { status, headers } = response;
  return {
    status,
    code: body.error_code,
    retryAfter: headers.get('retry-after'),
    tries: getByName.mock.calls.length,
    body,
  };
}

test.each([
  ['GET', RUN, { overloaded: true, retryable: true }, 'STATE_RUN_BUSY', 1],
  ['GET', RUN, { retryable: true }, 'ENGINE_STORE_FAILED', 3],
  ['GET', RUN, {}, 'ENGINE_STORE_FAILED', 1],
  ['POST', `${RUN}/steps/draft`, { retryable: true }, 'ENGINE_STORE_FAILED', 3],
  ['GET', '/v1/runs', {}, 'ENGINE_STORE_FAILED', 8],
  ['GET', '/v1/workflows', {}, 'STATE_WORKFLOW_UNREADABLE', 1],
])(
  '%s %s, when its object fails with %j, is a 503 with %s after %i tries',
  async (method, path, marks, code, tries) => {
    expect(await call(method, path, { marks })).toMatchObject({
      status: 503,
      code,
      retryAfter: '1',
      tries,
      body: { agent_action: 'wait_and_proceed', retry_after: 1 },
    });
  },
);

test.each([RUN, '/v1/workflows/pay'])(
  'DELETE %s is not retried, since a repeat would find nothing',
  async (path) => {
    expect(await call('DELETE', path, { marks: { retryable: true } })).toMatchObject({
      status: 503,
      tries: 1,
      body: { agent_action: 'report_to_user' },
    });
  },
);

test('what a later version stored is refused for good, with the reason', async () => {
  const message = `WorkflowError: ${laterFormat('it is in format 9').message}`;
  expect(await call('GET', RUN, { marks: { message } })).toMatchObject({
    status: 409,
    code: 'STATE_LEGACY_FORMAT',
    body: { agent_action: 'report_to_user', errors: [expect.stringMatching(/^A later version.*format 9/)] },
  });
});

test('a token that cannot be looked up is a 503, and not a 401', async () => {
  expect(await call('POST', '/mcp', { token: `sluice_${'0'.repeat(64)}` })).toMatchObject({ status: 503 });
});

test.each(['GET', 'POST'])(
  '%s on an answer link is a 503 in an outage, and not a dead link',
  async (method) => {
    const getByName = () => {
      throw new Error('down');
    };
    const env = { RUNS: { getByName }, SLUICE_ADMIN_TOKEN: 'first', SLUICE_SECRET: 'root' };
    const path = answerPath(env, 'mail', { runId: RUN.slice(-36), gateId: 'gate' });
    const body = method === 'POST' ? 'choice=approve' : undefined;
    const response = await serve(new Request(`http://127.0.0.1${path}`, { method, body }), env);
    expect(response.status).toBe(503);
    expect(await response.text()).toContain('Storage did not answer');
  },
);

test('what cannot be a token or a run id wakes no object', async () => {
  expect(await call('GET', RUN, { token: 'guess' })).toMatchObject({ status: 401, tries: 0 });
  expect(await call('GET', '/v1/runs/registry')).toMatchObject({ status: 404, tries: 0 });
});

test.each(['SLUICE_ADMIN_TOKEN', 'SLUICE_SECRET'])(
  'without %s, everything is a 503 that names it',
  async (name) => {
    for (const [path, value] of [
      ['/healthz', undefined],
      [RUN, ' '],
    ]) {
      const reply = await call('GET', path, { env: { [name]: value } });
      expect(reply).toMatchObject({ status: 503, body: { errors: [expect.stringContaining(name)] } });
    }
  },
);

test('/v1/ready exists only under sluice dev, whose /healthz waits for it', async () => {
  expect((await call('POST', '/v1/ready')).status).toBe(404);
  const env = { SLUICE_DEV: '1' };
  expect((await call('GET', '/healthz', { env })).status).toBe(503);
  expect((await call('POST', '/v1/ready', { env })).status).toBe(200);
  expect((await call('GET', '/healthz', { env })).status).toBe(200);
});

test('a SLUICE_PUBLIC_URL that would make broken links is named', async () => {
  const health = (url) => call('GET', '/healthz', { env: { SLUICE_PUBLIC_URL: url } });
  expect((await health('sluice.example')).body.errors).toEqual([
    expect.stringContaining('SLUICE_PUBLIC_URL'),
  ]);
  expect((await health('https://sluice.example/\n')).status).toBe(200);
});
