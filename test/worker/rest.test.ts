import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startDeployment } from '../support/deployment.ts';
import { until } from '../support/until.ts';
import { OPERATIONS } from './operations.ts';
import { agentStep, gated, workflow } from './workflows.ts';

const MIB = 1024 * 1024;

let sluice;
beforeAll(async () => {
  sluice = await startDeployment();
  await sluice.register(gated('memo'));
});
afterAll(() => sluice.stop());

const get = (path) => sluice.rest('GET', path);
const post = (path, body, headers) => sluice.rest('POST', path, { body, headers });
const startRun = async (workflow_id = 'memo') =>
  `/v1/runs/${(await post('/v1/runs', { workflow_id })).body.run_id}`;
const refusal = (status, error_code) => ({
  status,
  body: { status: 'error', error_code, next_actions: expect.any(Array) },
});

/** For what `fetch` will not send: a body of undeclared length, or another Host. */
function rawPost(path, chunks, headers) {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { authorization: `Bearer ${sluice.admin}`, ...headers } };
    const sending = request(sluice.url + path, options, async (response) =>
      resolve({ status: response.statusCode, body: JSON.parse(await text(response)) }),
    ).on('error', reject);
    for (const chunk of chunks) sending.write(chunk);
    sending.end();
  });
}

describe('statuses', () => {
  test('follow a run from start to end', async () => {
    const run = await startRun();
    expect(await post(`${run}/steps/nope`)).toMatchObject(refusal(404, 'STEP_NOT_FOUND'));
    expect(await post(`${run}/steps/draft`)).toMatchObject(refusal(422, 'VALIDATION_INPUT_SCHEMA'));
    expect(await post(`${run}/steps/draft`, { params: { text: 'é'.repeat(MIB / 2) } })).toMatchObject(
      refusal(413, 'RESOURCE_TOO_LARGE'),
    );
    expect(await post(`${run}/steps/draft/trace`, { entries: [{ event: 'read' }] })).toMatchObject({
      status: 200,
      body: { buffer_count: 1 },
    });
    expect((await post(`${run}/advance`)).status).toBe(200);
    const opened = await post(`${run}/steps/draft`, { params: { text: 'a' } });
    expect(opened).toMatchObject({ status: 200, body: { status: 'confirm_required', command: 'draft' } });
    expect(await post(`${run}/steps/draft`, { params: { text: 'b' } })).toMatchObject({
      status: 409,
      body: { status: 'blocked' },
    });
    expect(await post(`${run}/abandon`)).toMatchObject(refusal(409, 'STATE_TRANSITION_DENIED'));
    const gate = `${run}/gates/${opened.body.gate.gate_id}`;
    expect(await post(gate, { choice: 'maybe' })).toMatchObject(refusal(422, 'VALIDATION_INPUT_SCHEMA'));
    expect(await post(gate, { choice: 'approve' })).toMatchObject({
      status: 200,
      body: { run_phase: 'completed' },
    });
    expect((await get(`${run}?include_outputs=true&wait_seconds=1`)).body.outputs.draft.choice).toBe(
      'approve',
    );
    expect((await get(`${run}/attempts`)).body).toMatchObject({
      records: [expect.any(Object)],
      capped: false,
    });
  });

  test('a step that failed is 200, since the call did its job', async () => {
    const draft = agentStep({
      input_schema: { type: 'object', required: ['a'] },
      validation_exhaustion: { threshold: 1 },
    });
    await sluice.register(workflow('strict', { steps: { prüfen: draft } }));
    expect(await post(`${await startRun('strict')}/steps/prüfen`)).toMatchObject(
      refusal(200, 'VALIDATION_EXHAUSTED'),
    );
  });

  test('unknown runs, routes and methods get the envelope', async () => {
    for (const id of ['nope', '%E0%A4%A', crypto.randomUUID()]) {
      expect(await get(`/v1/runs/${id}`)).toMatchObject(refusal(404, 'STATE_RUN_NOT_FOUND'));
    }
    expect(await get('/v1/workflows/nope')).toMatchObject(refusal(404, 'STATE_WORKFLOW_NOT_FOUND'));
    expect(await post('/v2/runs', { a: 1 })).toMatchObject(refusal(404, 'RESOURCE_FETCH_FAILED'));
    const wrongMethod = await sluice.rest('PATCH', '/v1/runs');
    expect([wrongMethod.status, wrongMethod.headers.get('allow')]).toEqual([405, 'GET, POST']);
    expect((await sluice.rest('HEAD', `${await startRun()}/advance`)).status).toBe(405);
  });
});

test('a write honours If-Match against the ETag', async () => {
  const run = await startRun();
  const etag = (await get(run)).headers.get('etag');
  const answer = (ifMatch) => post(`${run}/steps/draft`, { params: { text: 'a' } }, { 'if-match': ifMatch });
  for (const stale of ['"99"', '"abc"'])
    expect(await answer(stale)).toMatchObject(refusal(412, 'STATE_SNAPSHOT_MISMATCH'));
  const { body, headers } = await answer(`W/${etag}`);
  expect([etag, body.status, headers.get('etag')]).toEqual([
    '"0"',
    'confirm_required',
    `"${body.run_version}"`,
  ]);
  expect((await answer(etag)).status).toBe(412);
  expect((await answer('*')).status).toBe(200);
});

describe('bodies', () => {
  test.each([
    ['{"workflow_id":', 'not valid JSON'],
    ['[]', 'JSON object'],
    ['', "'workflow_id' is required"],
    ['{"workflow_id":"memo","params":{"a":-1e999}}', 'too large'],
    [Buffer.from('{"workflow_id":"mémo"}', 'latin1'), 'UTF-8'],
  ])('%s is 400', async (body, cause) => {
    expect(await post('/v1/runs', body)).toMatchObject({
      status: 400,
      body: { errors: [expect.stringContaining(cause)] },
    });
  });

  test('may begin with a BOM, and may not contradict the path', async () => {
    expect((await post('/v1/runs', '\ufeff{"workflow_id":"memo"}\r\n')).status).toBe(201);
    expect((await post(`${await startRun()}/abandon`, { run_id: crypto.randomUUID() })).status).toBe(400);
  });

  test('may be 4 MiB and no more, with or without a declared length', async () => {
    const full = '{"workflow_id":"memo"}'.padEnd(4 * MIB);
    expect((await post('/v1/runs', full)).status).toBe(201);
    expect((await rawPost('/v1/runs', [full])).status).toBe(201);
    for (const reply of [await post('/v1/runs', `${full} `), await rawPost('/v1/runs', [full, ' ', full])]) {
      expect(reply).toMatchObject(refusal(413, 'RESOURCE_TOO_LARGE'));
      expect(reply.body.errors[0]).toContain(String(4 * MIB));
    }
  });
});

describe('registration', () => {
  const YAML =
    'id: typo\nname: Typo\nversion: 1\nsteps:\n  a:\n    description: A.\n    execution: agent\n    promt: Hi\n';

  test('refuses with the envelope and diagnostics, where validating answers 200', async () => {
    const diagnostics = [{ code: 'UNKNOWN_STEP_KEY', key: 'promt', did_you_mean: 'prompt', line: 8 }];
    const refused = await post('/v1/workflows', YAML);
    expect(refused).toMatchObject(refusal(422, 'VALIDATION_WORKFLOW_SCHEMA'));
    expect(refused.body).toMatchObject({ diagnostics, errors: [expect.stringContaining('line 8')] });
    expect(await post('/v1/workflows/validate', { source: YAML })).toMatchObject({
      status: 200,
      body: { valid: false, diagnostics },
    });
    expect((await post('/v1/workflows/validate', YAML.replace('promt', 'prompt'))).body.valid).toBe(true);
    expect((await get('/v1/workflows/typo')).status).toBe(404);
    expect(await post('/v1/workflows', 'a: [')).toMatchObject(refusal(422, 'RESOURCE_FORMAT_INVALID'));
    expect(await post('/v1/workflows', `${YAML}#${'x'.repeat(MIB)}`)).toMatchObject(
      refusal(413, 'RESOURCE_TOO_LARGE'),
    );
  });

  test('warns of a call to a workflow that is not registered', async () => {
    const calling = (call) =>
      workflow('caller', { steps: { a: { description: 'A.', execution: 'auto', call } } });
    const warnings = async (call) =>
      (await post('/v1/workflows/validate', { source: JSON.stringify(calling(call)) })).body.diagnostics;
    expect(await warnings('memo')).toEqual([]);
    expect(await warnings('meme')).toMatchObject([{ code: 'CAPABILITY_MISSING', did_you_mean: 'memo' }]);
  });

  test('replacing or deleting holds for the very next run, and leaves open runs pinned', async () => {
    const versionOf = async (run) => (await get(`${run}/definition`)).body.version;
    const first = await sluice.register(workflow('pinned'));
    expect((await sluice.register(workflow('pinned'))).definition_hash).toBe(first.definition_hash);
    const old = await startRun('pinned');
    const replacing = sluice.register(workflow('pinned', { version: 2.5 }));
    await until(async () =>
      expect((await get('/v1/workflows')).body.workflows).toContainEqual({
        id: 'pinned',
        name: 'pinned',
        version: 2.5,
      }),
    );
    // Identical to what is stored by now, but made while caches may still hold the first.
    await sluice.register(workflow('pinned', { version: 2.5 }));
    expect(await versionOf(await startRun('pinned'))).toBe(2.5);
    await replacing;
    expect((await sluice.rest('DELETE', '/v1/workflows/pinned')).status).toBe(200);
    expect((await post('/v1/runs', { workflow_id: 'pinned' })).status).toBe(404);
    expect((await sluice.rest('DELETE', '/v1/workflows/pinned')).status).toBe(404);
    expect(await versionOf(old)).toBe(1);
    expect((await post(`${old}/steps/draft`)).body.run_phase).toBe('completed');
  });

  test('keeps a definition that is larger than a row', async () => {
    const content = 'é\u0001'.repeat(300_000);
    const source = JSON.stringify(
      workflow('large', { workflow_context: { notes: { source: { path: 'notes.md' } } } }),
    );
    expect((await post('/v1/workflows', { source, files: { 'notes.md': content } })).status).toBe(201);
    const { body } = await get(`${await startRun('large')}/definition`);
    expect(body.workflow_context.notes.content === content).toBe(true);
  });

  test("links use the origin of the latest registration, never the caller's", async () => {
    const gateUrl = async () =>
      (
        await rawPost(`${await startRun()}/steps/draft`, ['{"params":{"text":"a"}}'], {
          host: 'localhost:1',
        })
      ).body.gate.url;
    expect(await gateUrl()).toContain(`${sluice.url}/`);
    await rawPost('/v1/workflows', [JSON.stringify(gated('memo'))], { host: 'localhost:2' });
    expect(await gateUrl()).toContain('http://localhost:2/');
  });
});

describe('lists', () => {
  async function everyPage(path, key) {
    const items = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const { body } = await get(`${path}${cursor && `&cursor=${cursor}`}`);
      expect(body[key].length).toBeGreaterThan(0);
      items.push(...body[key]);
      cursor = body.next_cursor;
    }
    return items;
  }

  test('page through runs, latest change first, and gates, longest waiting first', async () => {
    await sluice.register(gated('listed'));
    const { started } = (
      await post('/v1/runs/batch', { workflow_id: 'listed', items: Array(21).fill({ params: {} }) })
    ).body;
    for (const { run_id } of started.slice(0, 5))
      await post(`/v1/runs/${run_id}/steps/draft`, { params: { text: 'a' } });
    await until(async () => {
      expect(await everyPage('/v1/runs?workflow_id=listed&status=gate_waiting&limit=2', 'runs')).toHaveLength(
        5,
      );
      expect((await get('/v1/runs?workflow_id=listed')).body.runs).toHaveLength(21);
    });

    const runs = await everyPage('/v1/runs?workflow_id=listed&limit=7', 'runs');
    expect(runs.map(({ run_id }) => run_id).sort()).toEqual(started.map(({ run_id }) => run_id).sort());
    expect(runs).toEqual(runs.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at)));
    expect(Object.keys(runs[0])).toEqual(['run_id', 'workflow_id', 'run_phase', 'created_at', 'updated_at']);
    const gates = await everyPage('/v1/gates?workflow_id=listed&limit=2', 'gates');
    expect(gates).toMatchObject(Array(5).fill({ step_name: 'draft', choices: ['approve', 'reject'] }));
    expect(gates).toEqual(gates.toSorted((a, b) => a.opened_at.localeCompare(b.opened_at)));
  });

  test('find stuck runs, and refuse a bad query', async () => {
    const draft = { description: 'Pay.', execution: 'auto', handler: 'missing' };
    await sluice.register(workflow('404', { steps: { draft } }));
    await startRun('404');
    const stuck = [{ workflow_id: '404', findings: ['capability_block'] }];
    await until(async () => expect((await get('/v1/runs?stuck=true')).body.runs).toMatchObject(stuck));
    expect((await get('/v1/runs?workflow_id=404&stuck=false')).body.runs).toHaveLength(1);
    expect((await get('/v1/runs?workflow_id=nope')).body).toEqual({ runs: [] });
    for (const query of ['limit=ten', 'limit=0', 'stuck=maybe', 'cursor=x', 'workflowId=404']) {
      expect((await get(`/v1/runs?${query}`)).status).toBe(400);
    }
  });
});

test('/openapi.json describes every route, and each of its path parameters', async () => {
  const { paths } = (await get('/openapi.json')).body;
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.values(methods).map((entry) => ({ path, ...entry })),
  );
  const names = OPERATIONS.filter(({ route }) => route).map(({ name }) => name);
  expect(described.map(({ operationId }) => operationId).sort()).toEqual(
    [...names, 'get_health', 'get_openapi', 'get_keys', 'deliver', 'deliver_event', 'read_result'].sort(),
  );
  for (const { path, parameters = [] } of described) {
    const inPath = parameters.filter((parameter) => parameter.in === 'path' && parameter.required);
    expect(inPath.map(({ name }) => `{${name}}`)).toEqual(path.match(/\{\w+\}/g) ?? []);
  }
});

test('the built Worker, which has no eval, works out CEL', async () => {
  const holds = [
    'sum(run.params.lines.map(l, l.amount)) * 2 == 0.6',
    "run.id.upperAscii().matches('^[^a-z]+$')",
    "timestamp('2040-03-01') - timestamp('2040-02-28') == duration('48h')",
  ];
  const check = {
    description: 'Add up.',
    execution: 'guard',
    abort_unless: holds.map(($expr) => ({ $expr })),
  };
  await sluice.register(workflow('sums', { steps: { check } }));
  const start = (...amounts) =>
    sluice.tool('start_run', {
      workflow_id: 'sums',
      params: { lines: amounts.map((amount) => ({ amount })) },
    });
  expect((await start(0.1, 0.2)).run_phase).toBe('completed');
  expect((await start(0.1, 0.21)).run_phase).toBe('aborted');
});

describe('what a caller sends', () => {
  const ID = '1790000000000000123';
  const start = (params) => `{"workflow_id":"memo","params":${params}}`;
  const paramsOf = async ({ run_id }) => (await get(`/v1/runs/${run_id}/record`)).body.params;
  const mcp = async (name, args) =>
    (
      await post(
        '/mcp',
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`,
      )
    ).body.result.structuredContent;

  test('keeps the digits of a long number, and a schema that refuses it says what to declare', async () => {
    const params = `{"id":${ID}}`;
    const replies = [
      (await post('/v1/runs', start(params))).body,
      await mcp('start_run', start(JSON.stringify(params))),
    ];
    for (const reply of replies) expect(await paramsOf(reply)).toEqual({ id: ID });

    await sluice.register({ ...gated('typed'), params_schema: { properties: { id: { type: 'integer' } } } });
    const { errors } = await mcp('start_run', start(params).replace('memo', 'typed'));
    expect(errors[0]).toMatch(
      /'id' must be integer, but 1790000000000000123 has more digits.*'type: string'/,
    );
  });

  test('is read in its declared charset and compression, or the cause is named', async () => {
    const json = start('{"name":"René"}');
    const sent = [
      [Buffer.from(json, 'latin1'), { 'content-type': 'application/json; charset=windows-1252' }],
      [Buffer.from(`\ufeff${json}`, 'utf16le'), { 'content-type': 'application/json; charset=utf-16' }],
      [gzipSync(json), { 'content-encoding': 'gzip' }],
      [deflateSync(json), { 'content-encoding': 'deflate' }],
      [brotliCompressSync(json), { 'content-encoding': 'br' }],
    ];
    for (const [body, headers] of sent)
      expect(await paramsOf((await post('/v1/runs', body, headers)).body)).toEqual({ name: 'René' });

    const refused = async (body, encoding) => {
      const { status, body: reply } = await post(
        '/v1/runs',
        body,
        encoding && { 'content-encoding': encoding },
      );
      return `${status} ${reply.errors}`;
    };
    expect(await refused(Buffer.from(json, 'latin1'))).toMatch(/^400 .*not readable as UTF-8/);
    expect(await refused(json, 'zstd')).toMatch(/^400 .*'zstd'/);
    expect(await refused(gzipSync(json).subarray(0, 30), 'gzip')).toMatch(/^400 .*not gzip data/);
    for (const [pack, name] of [
      [gzipSync, 'gzip'],
      [brotliCompressSync, 'br'],
    ])
      expect(await refused(pack(Buffer.alloc(4 * MIB + 1)), name)).toMatch(/^413 .*once decompressed/);
  });

  test('may have null for an optional argument, and text for a number or a boolean', async () => {
    const item = { params: { note: null, n: '5' }, idempotency_key: null };
    const { started } = await sluice.tool('start_run_batch', {
      workflow_id: 'memo',
      items: [item],
      max_items: '5',
      drive: 'false',
      parent_run_id: null,
    });
    expect(await paramsOf(started[0])).toEqual(item.params);
    expect((await sluice.tool('list_runs', { limit: '1', workflow_id: null })).runs).toHaveLength(1);
    expect((await mcp('list_workflows', 'null')).workflows).not.toEqual([]);
    expect((await sluice.tool('list_runs', { limit: 'five' })).errors[0]).toContain("'limit' must be");
    expect((await sluice.tool('start_run', { workflow_id: null })).errors[0]).toContain(
      "'workflow_id' must be",
    );
  });

  test('may not give one argument two values', async () => {
    expect((await get('/v1/runs?limit=1&limit=2')).body.errors[0]).toContain('more than once');
    expect((await post('/v1/runs?workflow_id=a', { workflow_id: 'memo' })).body.errors[0]).toContain(
      'differs',
    );
    const keyed = () => post('/v1/runs?idempotency_key=k', { workflow_id: 'memo', idempotency_key: null });
    expect((await keyed()).body.run_id).toBe((await keyed()).body.run_id);
  });
});
