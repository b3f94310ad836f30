import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { buildProgram } from '../../../cli/program.ts';
import { BAD, CUSTOM_MODEL, GOOD, KEY, SCHEMA } from '../../integrations/driver/harness.ts';
import { launch } from '../../support/command.ts';
import { startDeployment } from '../../support/deployment.ts';
import { startModel } from '../../support/model-server.ts';
import { startService } from '../../support/service.ts';
import { until } from '../../support/until.ts';
import { save } from '../authoring/support.ts';

const PROGRAM = fileURLToPath(new URL('../../integrations/driver/stdio-server.mjs', import.meta.url));
const TOOL_TOKEN = 'token-of-the-tool';

const sort = (fields) => ({ description: 'Sort it.', execution: 'agent', input_schema: SCHEMA, ...fields });
const calls = (call, fields) => ({ description: 'Call it.', execution: 'auto', call, ...fields });
const workflow = (id, steps, top) => ({ id, name: id, version: 1, ...top, steps });
const kit = {
  id: 'kit',
  transport: 'stdio',
  command: process.execPath,
  args: [PROGRAM],
  env: { TOKEN: 'Bearer ${TOOL_TOKEN}' },
};

const FILES = {
  'model.js': CUSTOM_MODEL,
  'sluice.yaml': { version: 1, handlers: { judge: { use: './judge.js' } } },
  'judge.js': `import { WorkflowError } from 'sluice';
    export default ({ id }) => ({ id, async execute({ params }) {
      if (params.label === 'bug') return { data: params };
      throw new WorkflowError('Look again.', { code: 'VALIDATION_QUOTE_NOT_FOUND' });
    } });`,
  'plain.yaml': workflow(
    'plain',
    { sort: sort() },
    { params_schema: { type: 'object', additionalProperties: false } },
  ),
  'whole.yaml': workflow(
    'whole',
    {
      look: sort({ tools: ['kit:about'], trust: 'human_confirmed', display: 'Proposed: {{ label }}' }),
      paid: { description: 'Wait.', execution: 'auto', depends_on: ['look'], wait: { event: 'paid' } },
      each: sort({ depends_on: ['paid'], for_each: { items: 'run.params.list' } }),
      last: sort({
        depends_on: ['each'],
        prompt: `A step with no tools comes upon ${TOOL_TOKEN}.`,
        handler: 'judge',
        display: 'It is a {{ label | upper }}.',
      }),
    },
    { mcp_servers: [kit] },
  ),
  'forked.yaml': workflow('forked', {
    sort: sort(),
    check: { description: 'Ask.', execution: 'agent', trust: 'human_confirmed', gate: { pause_run: true } },
  }),
  'parallel.yaml': workflow('parallel', {
    legal: sort({ trust: 'human_confirmed' }),
    finance: sort({ trust: 'human_confirmed' }),
    notes: sort(),
  }),
  'guarded.yaml': workflow('guarded', {
    sort: sort(),
    ideas: {
      description: 'Only ideas.',
      execution: 'guard',
      depends_on: ['sort'],
      abort_unless: "sort.label == 'idea'",
      abort_message: 'It is no idea.',
    },
  }),
  'stalling.yaml': workflow('stalling', { sub: calls('blocked') }),
  'blocked.yaml': workflow('blocked', {
    sort: sort(),
    never: sort({ depends_on: ['sort'], preconditions: ["sort.label == 'idea'"] }),
  }),
};

const OUTER = workflow('outer', { sub: calls('inner') }, { output: { got: 'context.resources.sub.label' } });
const INNER = workflow(
  'inner',
  {
    sort: sort({ repeat: { until: "sort.label == 'bug'", max: 3 } }),
    check: { description: 'Ask.', execution: 'auto', depends_on: 'sort', trust: 'human_confirmed' },
  },
  { output: { label: 'context.resources.sort.label' } },
);

const servers = [];
let sluice;
beforeAll(async () => {
  sluice = await startDeployment({ files: FILES });
  for (const name of ['plain.yaml', 'blocked.yaml']) await sluice.register(FILES[name]);
});
afterAll(() => Promise.all([sluice, ...servers].map((server) => server.stop())));

function agent(args, env) {
  const keys = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: '', TOOL_TOKEN, ...env };
  const command = launch(['agent', ...args], { cwd: sluice.folder, env: keys });
  const says = (text) => until(() => expect(command.output()).toContain(text));
  return { ...command, says, runId: () => command.output().match(/run ([\da-f-]{36})/)[1] };
}

async function withModel(script, ...args) {
  const model = await startModel('openai', script);
  servers.push(model);
  return { ...agent([...args, '--model', 'some-model', '--base-url', model.url]), model };
}

const PLAIN = ['--workflow', 'plain.yaml', '--model', 'm', '--base-url', 'http://127.0.0.1:1'];

/** Runs the command in this process, and gives the code and message that it is refused with. */
async function refusal(args, env) {
  const keys = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: '', ...env };
  for (const [name, value] of Object.entries(keys)) vi.stubEnv(name, value);
  const inFolder = args.map((arg) => (arg in FILES ? join(sluice.folder, arg) : arg));
  const deployment = ['--project', sluice.folder, '--url', sluice.url, '--token', sluice.admin];
  return buildProgram()
    .parseAsync(['agent', ...inFolder, ...deployment], { from: 'user' })
    .then(
      () => 'It was not refused.',
      ({ code, message }) => `${code}: ${message}`,
    )
    .finally(vi.unstubAllEnvs);
}

const recordOf = async (runId) => (await sluice.rest('GET', `/v1/runs/${runId}/record`)).body;

test.concurrent('it registers a file, uses a local tool, waits for a person and an event, and shows the last answer', async () => {
  const script = [{ calls: [['about']] }, GOOD, GOOD, GOOD, { json: { label: 'idea' } }, GOOD];
  const run = await withModel(
    script,
    '--workflow',
    'whole.yaml',
    '--params',
    '{"list":[1,2]}',
    '--mint-writer-nonce',
  );
  await run.says('Proposed: bug');
  const { id, pending_gate } = await recordOf(run.runId());
  await sluice.rest('POST', `/v1/runs/${id}/gates/${pending_gate.gate_id}`, { body: { choice: 'approve' } });
  await run.says("paid: It waits for the event 'paid'");
  await sluice.rest('POST', `/v1/runs/${id}/events/paid`, { body: {} });
  expect(await run.exited).toBe(0);
  expect(run.output()).toMatch(
    /look: kit:about.*→ each\[1\].*last: answer refused.*Look again.*It is a BUG\./s,
  );

  const record = await recordOf(id);
  const [{ tool_calls, diagnostics, driven_by }] = record.evidence;
  expect(JSON.parse(tool_calls[0].result).token).toBe('Bearer [redacted]');
  expect(run.output()).toContain('Signing in with [redacted].');
  expect([diagnostics.cache.requests.length, driven_by.channel]).toEqual([2, 'rest']);
  expect(() => process.kill(JSON.parse(tool_calls[0].result).pid, 0)).toThrow('ESRCH');
  expect(JSON.stringify([record, run.output(), run.model.requests.map(({ body }) => body)])).not.toMatch(
    new RegExp(`${TOOL_TOKEN}|${KEY}`),
  );
}, 60_000);

test.concurrent('spent repairs stop it and leave the run open, and a later drive counts on to the threshold', async () => {
  const first = await withModel([{ text: 'Sure!' }, BAD], '--workflow', 'plain.yaml');
  expect([await first.exited, first.model.requests.length]).toEqual([1, 3]);
  expect(await recordOf(first.runId())).toMatchObject({
    run_phase: 'running',
    validation_rejections: { sort: 3 },
    drive_failures: { entries: [{ step: 'sort', provider: 'openai', error_class: 'validation_rejected' }] },
  });

  const args = ['--run-id', first.runId(), '--provider', './model.js#mine', '--schema-retries', '9'];
  const second = agent(args, { OPENAI_API_KEY: '' });
  expect(await second.exited).toBe(1);
  expect(second.output()).toMatch(/warning: --schema-retries allows 10.*The run ended as failed/s);
  expect(await refusal([...PLAIN.slice(2), '--run-id', first.runId()])).toContain('STATE_RUN_TERMINAL');
}, 60_000);

test.concurrent('it registers what a file calls, drives each pass of the child, and prints the output', async () => {
  const folder = join(sluice.folder, '.apart');
  save(folder, 'outer.yaml', OUTER);
  save(folder, 'inner/workflow.yaml', INNER);
  const where = ['--project', folder, '--url', sluice.url, '--token', sluice.admin];
  const script = [{ json: { label: 'idea' } }, GOOD];
  const run = await withModel(script, '--workflow', join(folder, 'outer.yaml'), ...where);
  await run.says('inner/check waits for a person');
  const { id, pending_gate } = await recordOf((await recordOf(run.runId())).children[0].run_id);
  await sluice.rest('POST', `/v1/runs/${id}/gates/${pending_gate.gate_id}`, { body: { choice: 'approve' } });
  expect(await run.exited).toBe(0);
  expect(run.output()).toMatch(/Registered inner.*Registered outer.*→ inner\/sort, pass 2.*"got": "bug"/s);
});

test.concurrent('it stops when the only child has stalled', async () => {
  const run = await withModel([GOOD], '--workflow', 'stalling.yaml');
  expect(await run.exited).toBe(1);
  expect(run.output()).toMatch(/blocked\/never cannot run.*The run has stalled/s);
});

test.concurrent('a step that cannot run is reported once, and the run stays open', async () => {
  const run = await withModel([GOOD], '--workflow', 'blocked.yaml');
  expect(await run.exited).toBe(1);
  expect(run.output().match(/never cannot run \(precondition\)/g)).toHaveLength(1);
  expect((await recordOf(run.runId())).run_phase).toBe('running');
});

test.concurrent("when another agent answers first, it drops its request and shows that agent's answer", async () => {
  const run = await withModel(['stall'], '--workflow', 'plain.yaml');
  await until(() => expect(run.model.requests).toHaveLength(1));
  await sluice.tool('execute_step', { run_id: run.runId(), command: 'sort', params: { label: 'idea' } });
  expect([await run.exited, run.output()]).toEqual([0, expect.stringContaining('"label": "idea"')]);
});

test.concurrent('an answer that meets a gate that pauses the run is kept for when it closes, and the model is not asked again', async () => {
  let gate;
  const run = await withModel(
    async () => {
      await run.says(': run ');
      ({ gate } = await sluice.tool('execute_step', { run_id: run.runId(), command: 'check', params: {} }));
      return GOOD;
    },
    '--workflow',
    'forked.yaml',
  );
  await run.says('check waits for a person');
  await sluice.rest('POST', `/v1/runs/${run.runId()}/gates/${gate.gate_id}`, { body: { choice: 'approve' } });
  expect([await run.exited, run.model.requests.length]).toEqual([0, 1]);
});

test.concurrent('it does every ready step while gates are open, and shows each gate', async () => {
  const run = await withModel([GOOD], '--workflow', 'parallel.yaml');
  await run.says('✓ notes');
  expect(run.output()).toMatch(/legal waits for a person.*finance waits for a person/s);
  for (const { gate_id } of (await recordOf(run.runId())).open_gates)
    await sluice.rest('POST', `/v1/runs/${run.runId()}/gates/${gate_id}`, { body: { choice: 'approve' } });
  expect([await run.exited, run.model.requests.length]).toEqual([0, 3]);
});

test.concurrent.for([
  ['never reached the run', false],
  ['was stored', true],
])('it sends an answer again that %s, and asks the model once', async ([, isStored]) => {
  let answers = 0;
  const proxy = await startService(async ({ method, url, body }) => {
    const outage = method === 'POST' && url.endsWith('/steps/sort') && ++answers === 1 && { status: 502 };
    if (outage && !isStored) return outage;
    const { headers, ...reply } = await sluice.rest(method, url, {
      body: body ? JSON.parse(body) : undefined,
    });
    return outage || reply;
  });
  servers.push(proxy);
  const run = await withModel([GOOD], '--workflow', 'plain.yaml', '--url', proxy.url, '--token', 'any');
  expect([await run.exited, run.model.requests.length, answers]).toEqual([0, 1, 2]);
});

test.concurrent('it waits out an absence of the deployment, and says why a run was aborted', async () => {
  let reads = 0;
  const proxy = await startService(({ method, url, body }) =>
    method === 'GET' && url.startsWith('/v1/runs/') && ++reads === 1
      ? { status: 502, body: 'Bad gateway' }
      : sluice
          .rest(method, url, { body: body ? JSON.parse(body) : undefined })
          .then(({ headers, ...reply }) => reply),
  );
  servers.push(proxy);
  const run = await withModel([GOOD], '--workflow', 'guarded.yaml', '--url', proxy.url, '--token', 'any');
  expect(await run.exited).toBe(1);
  expect(run.output()).toMatch(/not answering.*✓ sort.*ended as aborted.*It is no idea/s);
  expect(run.output()).not.toContain('stays open');
});

test.concurrent("it takes Anthropic's key and address, and an outage stops it with the run open", async () => {
  const model = await startModel('anthropic', [{ status: 529, error: 'Overloaded.' }]);
  servers.push(model);
  const env = { OPENAI_API_KEY: '', ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.url };
  const run = agent(['--workflow', 'plain.yaml', '--model', 'some-model'], env);
  expect([await run.exited, run.output()]).toEqual([1, expect.stringMatching(/Overloaded.*stays open/s)]);
  expect(await recordOf(run.runId())).toMatchObject({
    run_phase: 'running',
    drive_failures: { entries: [{ provider: 'anthropic', last_observed_status: 529 }] },
  });
});

test.concurrent('the usage of a drive that an abort drops is recorded', async () => {
  const run = await withModel([BAD, 'stall'], '--workflow', 'plain.yaml');
  await until(() => expect(run.model.requests).toHaveLength(2));
  await sluice.rest('POST', `/v1/runs/${run.runId()}/abort`, { body: { reason: 'No need.' } });
  await run.exited;
  const state = await sluice.tool('get_run_state', { run_id: run.runId(), include_steps: true });
  expect(state.drive_failure_costs).toMatchObject([{ error_class: 'dropped', cost: { requests: 1 } }]);
});

test.concurrent('an interruption leaves the run open, with no failure recorded', async () => {
  const run = await withModel(['stall'], '--workflow', 'plain.yaml');
  await until(() => expect(run.model.requests).toHaveLength(1));
  run.child.kill('SIGINT');
  expect([await run.exited, run.output()]).toEqual([130, expect.stringContaining(`--run-id ${run.runId()}`)]);
  expect((await recordOf(run.runId())).version).toBe(0);
});

// These check the project's code, which only the built command can do.
test.concurrent.each([
  ['bad params', [...PLAIN, '--params', '{"a":1}'], 'VALIDATION_INPUT_SCHEMA'],
  ['a model with no tools', [...PLAIN, '--workflow', 'whole.yaml', '--model', 'o1-mini'], 'no tool calling'],
])('it refuses %s, and exits with 1', async (_, args, message) => {
  const run = agent(args);
  expect([await run.exited, run.output()]).toEqual([1, expect.stringContaining(message)]);
  expect(run.output()).not.toMatch(/: run [\da-f]{8}/);
});

test.each([
  ['no key', PLAIN, 'Set OPENAI_API_KEY or ANTHROPIC_API_KEY', { OPENAI_API_KEY: '' }],
  ['a blank model', [...PLAIN, '--model', ' '], '--model is required'],
  ['no time', [...PLAIN, '--llm-timeout', '0'], '--llm-timeout must be'],
  ['both a file and a run', [...PLAIN, '--run-id', 'x'], 'Give either'],
  ['params for a run that exists', [...PLAIN.slice(2), '--run-id', 'x', '--params', '{}'], 'for a new run'],
  ['an unknown run', [...PLAIN.slice(2), '--run-id', 'x'], 'STATE_RUN_NOT_FOUND'],
])('it refuses %s, and starts nothing', async (_, args, message, env) => {
  const printed = vi.spyOn(console, 'error');
  expect(await refusal(args, env)).toContain(message);
  expect(printed.mock.calls.join()).not.toMatch(/: run [\da-f]{8}/);
  printed.mockRestore();
});

test('the deployment refuses an account of a drive that is not in its shape', async () => {
  const { run_id, warnings } = await sluice.tool('start_run', { workflow_id: 'plain', drive: true });
  expect(warnings).toEqual([expect.stringContaining('no driver is configured')]);
  const post = (path, body) => sluice.rest('POST', `/v1/runs/${run_id}/steps/sort${path}`, { body });
  expect((await post('', { params: GOOD.json, drive: { tool_calls: [{ tool: 'look' }] } })).status).toBe(400);
  expect((await post('/drive-failure', { failure: { error_class: 'bad luck' } })).status).toBe(400);
  expect((await recordOf(run_id)).version).toBe(0);
});

test.concurrent('with --serve it works the queue, and gives back its task when it is stopped', async () => {
  await sluice.register(workflow('fleet', { a: sort(), b: sort({ depends_on: ['a'] }) }));
  const start = async () => (await sluice.tool('start_run', { workflow_id: 'fleet' })).run_id;
  const first = await start();
  const run = await withModel([BAD, GOOD, GOOD, 'stall'], '--serve', '--workflow-id', 'fleet');
  await until(async () => expect((await recordOf(first)).run_phase).toBe('completed'));
  const second = await start();
  await until(() => expect(run.model.requests).toHaveLength(4));
  run.child.kill('SIGINT');
  expect(await run.exited).toBe(130);
  expect((await sluice.tool('claim_task', { workflow_ids: ['fleet'], wait_seconds: 5 })).run_id).toBe(second);
});
