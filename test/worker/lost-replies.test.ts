import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { loadPlan } from '../../engine/definition/plan/load-plan.ts';
import './operations.ts';

// An object that is reset after it has written looks, to the Worker, like one that never got the call.
const { fetch: serve } = (await import('../../worker/app.ts')).default;

const RUN_ID = '00000000-0000-4000-8000-000000000000';
const RUN = `/v1/runs/${RUN_ID}`;
const { definition } = loadPlan({ steps: [{ id: 'pay', description: 'Pay.' }] }, []);
const START = { workflow_id: definition.id };

beforeEach(() => {
  vi.stubGlobal('scheduler', { wait: async () => {} });
  vi.spyOn(console, 'error').mockImplementation(() => {});
  vi.spyOn(console, 'log').mockImplementation(() => {});
});
afterEach(() => vi.restoreAllMocks());

const objects = (stub) => ({ getByName: () => stub });

async function post(path, body, { run, keepBatch, more }) {
  const env = {
    SLUICE_ADMIN_TOKEN: 'first',
    SLUICE_SECRET: 'root',
    RUNS: objects({ call: run }),
    RUN_KEYS: objects({ claim: (_hash, runId) => ({ runId }), recipient: () => RUN_ID }),
    REGISTRY: objects({
      find: () => ({ id: definition.id, hash: 'h', json: JSON.stringify(definition) }),
      publicOrigin: () => 'http://127.0.0.1',
      keepBatch,
    }),
  };
  const headers = {
    authorization: 'Bearer first',
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...more,
  };
  const request = new Request(`http://127.0.0.1${path}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
  });
  const response = await serve(request, env);
  return { status: response.status, reply: await response.json() };
}

describe.each([
  [{ overloaded: true }, 'STATE_RUN_BUSY'],
  [{ retryable: true }, 'ENGINE_STORE_FAILED'],
  [{}, 'ENGINE_STORE_FAILED'],
])('when a reply is lost with %j', (marks, error_code) => {
  const losing = () => vi.fn().mockRejectedValue(Object.assign(new Error('reset'), marks));
  const context_hint = expect.stringMatching(/^The call may or may not have taken effect/);

  test.each([
    [`${RUN}/gates/g`, { choice: 'approve' }],
    [`${RUN}/steps/pay`, { params: {} }],
    [`${RUN}/events/paid?idempotency_key=k`, {}],
    ['/v1/workflows/w/events/paid?subject=s&idempotency_key=k', {}],
    ['/v1/runs', { ...START, idempotency_key: 'k' }],
  ])('%s with %j is to be sent again', async (path, body) => {
    expect(await post(path, body, { run: losing() })).toMatchObject({
      status: 503,
      reply: { error_code, context_hint, agent_action: 'wait_and_proceed', retry_after: 1 },
    });
  });

  test.each([
    [`${RUN}/resume`, {}],
    [`${RUN}/reclaim`, { step: 'pay' }],
    [`${RUN}/drain`, {}],
    [`${RUN}/events/paid`, {}],
    ['/v1/workflows/w/events/paid?subject=s', {}],
    ['/v1/runs', START],
    ['/v1/runs', { ...START, idempotency_key: 'k', on_terminal_match: 'rerun' }],
    ['/v1/runs', { ...START, idempotency_key: 'k', on_terminal_match: 'rerun_if_failed' }],
  ])('%s with %j could act twice, so it is to be checked first', async (path, body) => {
    const advice = expect.stringMatching(/^Storage .* may have .* Check before you send the call again\.$/);
    expect(await post(path, body, { run: losing() })).toMatchObject({
      status: 503,
      reply: { error_code, context_hint: advice, errors: [advice], agent_action: 'report_to_user' },
    });
  });

  test.each([
    ['resume', {}],
    ['drain', {}],
    ['drain', { void: 'pay' }],
    ['gates/g', { choice: 'approve' }, { 'if-match': '"3"' }],
    ['events/paid', {}, { 'if-match': '"3"' }],
  ])('%s with %j and the headers %j is sent to its run only once', async (path, body, more) => {
    const run = losing();
    const { reply } = await post(`${RUN}/${path}`, body, { run, more });
    expect(reply.agent_action).toBe('report_to_user');
    expect(run).toHaveBeenCalledOnce();
  });

  test('a start with no key names the run that it may have made', async () => {
    const run = losing();
    const { reply } = await post('/v1/runs', START, { run });
    expect(reply.error_details).toEqual({ run_id: run.mock.calls[0][1].runId });
  });

  test("so does a batch's item", async () => {
    const run = losing();
    const { reply } = await post('/v1/runs/batch', { ...START, items: [{ params: {} }] }, { run });
    const error = expect.stringContaining(`Run ${run.mock.calls[0][1].runId} may have started`);
    expect(reply.failed).toMatchObject([{ error_code, error, may_have_started: true }]);
  });

  test('a batch whose pages cannot be kept says that its runs have started', async () => {
    const run = (_method, { runId }) => ({
      reply: {
        run_id: runId,
        deduped: false,
        run_phase: 'running',
        next_actions: [],
        errors: [],
        warnings: [],
      },
    });
    const batch = { ...START, items: Array(500).fill({ params: {} }), max_items: 500 };
    const params = { name: 'start_run_batch', arguments: batch };
    const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    const { reply } = await post('/mcp', message, { run, keepBatch: losing() });
    expect(reply.result.structuredContent).toMatchObject({
      agent_action: 'report_to_user',
      errors: [expect.stringContaining('Runs have started')],
    });
  });
});
