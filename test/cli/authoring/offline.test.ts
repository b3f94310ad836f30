import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { mermaid } from '../../../cli/workflow/graph.ts';
import { agent, compile } from '../../support/simulated-run.ts';
import { inFolder, save, workflowCommand, workflowWith } from './support.ts';

const EXAMPLES = resolve(import.meta.dirname, '../../../examples');

test.for(readdirSync(EXAMPLES).filter((name) => existsSync(join(EXAMPLES, name, 'fixtures'))))(
  'the fixtures of the example %s pass',
  async (name) => {
    const { status, output } = await workflowCommand(['test', join(EXAMPLES, name)]);
    expect(output).toMatch(/^([1-9]\d*)\/\1 passed$/m);
    expect(status).toBe(0);
  },
);

describe('init', () => {
  test('makes a project that validates and passes its test, and overwrites nothing', async () => {
    const { folder, sluice } = inFolder();
    expect((await sluice('init', 'Café 1')).status).toBe(0);
    expect(readdirSync(join(folder, 'Café 1')).sort().join(' ')).toBe(
      '.env.example README.md fixtures registry.sample.js schema.json sluice.yaml workflow.yaml',
    );
    expect((await sluice('validate', 'Café 1', '--strict')).output).toBe(
      'Valid: Cafe-1, version 1, 2 steps.\n',
    );
    expect((await sluice('test', 'Café 1')).output).toContain('1/1 passed');
    expect(await sluice('init', 'Café 1')).toMatchObject({
      status: 1,
      output: expect.stringContaining('exists'),
    });
  });

  test("in a repository it adds no manifest, and points to the repository's copy of the schema", async () => {
    const { folder, sluice } = inFolder({
      'package.json': {},
      'node_modules/sluice/dist/workflow.schema.json': {},
    });
    await sluice('init', 'flows/a');
    expect(readdirSync(join(folder, 'flows/a')).join()).not.toMatch(/sluice.yaml|\.env/);
    expect(readFileSync(join(folder, 'flows/a/workflow.yaml'), 'utf8')).toContain(
      '$schema=../../node_modules/sluice/dist/workflow.schema.json\n',
    );
  });
});

describe('validate', () => {
  test('marks each problem under its text, past wide characters, tabs and control characters', async () => {
    const source =
      '\ufeffid: a\r\nname: A\r\nversion: 1\r\nsteps:\r\n  審査: { description: "😀\t\u202e", execution: agnet }\r\n';
    const { status, output } = await inFolder({ 'workflow.yaml': source }).sluice('validate', '.');
    expect(output.split('\n').slice(0, 3)).toEqual([
      expect.stringMatching(/^workflow.yaml:5:\d+: error: Step '審査': .*Did you mean 'agent'\?$/),
      ' 5 |   審査: { description: "😀    \\u202e", execution: agnet }',
      `   | ${' '.repeat(39)}^^^^^^^^^`,
    ]);
    expect(output).toContain('VALIDATION_WORKFLOW_SCHEMA');
    expect(status).toBe(1);
  });

  test('a warning fails only --strict, and leaves the file valid', async () => {
    const { sluice } = inFolder({ 'workflow.yaml': workflowWith({ a: { handler: 'absent' } }) });
    expect(await sluice('validate', '.')).toMatchObject({
      status: 0,
      output: expect.stringContaining('CAPABILITY_MISSING'),
    });
    expect(await sluice('validate', '.', '--strict', '--json')).toMatchObject({
      status: 1,
      json: {
        valid: true,
        mode: 'file',
        path: '.',
        warning_count: 1,
        strict: { requested: true, failed: true },
      },
    });
  });

  test('a missing secret gets a placeholder, and an entry that rejects it is skipped', async () => {
    const { sluice } = inFolder({
      'sluice.yaml': {
        version: 1,
        adapters: { api: { use: 'http', config: { base_url: '${secret:URL}' } } },
      },
      'a/workflow.yaml': workflowWith(
        { a: { uses_service: 's', config: { headers: {} } } },
        { services: { s: { adapter: 'api' } } },
      ),
    });
    const { status, json, output } = await sluice('validate', 'a', '--json');
    expect(output).toMatch(/EXTENSION_SENTINEL.*<sentinel:URL>.*'adapters.api' is skipped/s);
    expect(json).toMatchObject({ valid: true, diagnostics: [], checks_not_run: [{ id: 'adapters.api' }] });
    expect(status).toBe(0);
  });

  test('finds the project from elsewhere, with the code that its other workflows bring', async () => {
    const { folder } = inFolder({
      'sluice.yaml': 'version: 1',
      'a/workflow.yaml': workflowWith({ a: { handler: 'h' } }),
      'b/workflow.yaml': workflowWith({ load: {} }, { id: 'b', extensions: '../code.js' }),
      'code.js': 'export default { handlers: { h: { uses_resources: ["load"], execute() {} } } }',
    });
    const { json } = await inFolder().sluice('validate', join(folder, 'a'), '--json');
    expect(json.errors).toEqual([expect.stringMatching(/'h' lists the step 'load'/)]);
  });

  test.for([
    ['a missing file', {}, /no file a/],
    [
      'a bad manifest',
      { 'a/workflow.yaml': workflowWith({ a: {} }), 'realm.yml': 'version: 1\nadaptors:' },
      /realm.yml.*line 2/,
    ],
    ['a missing module', { 'a/workflow.yaml': workflowWith({ a: {} }, { extensions: 'x.js' }) }, /'x.js'/],
  ])('%s is an error in the JSON too', async ([, files, message]) => {
    expect(await inFolder(files).sluice('validate', 'a', '--json')).toMatchObject({
      status: 1,
      json: { valid: false, error_count: 1, errors: [expect.stringMatching(message)] },
    });
  });

  test('--explain says which providers can enforce each schema', async () => {
    const output_schema = {
      type: 'object',
      additionalProperties: false,
      properties: { n: { type: 'string' } },
    };
    const steps = { open: { execution: 'agent' }, shaped: { execution: 'agent', output_schema } };
    const { output } = await inFolder({ 'w.yaml': workflowWith(steps) }).sluice(
      'validate',
      'w.yaml',
      '--explain',
    );
    expect(output).toMatch(
      /open: not eligible.*no_schema.*shaped: eligible on Anthropic\n.*not_all_required/s,
    );
  });

  test.for([[[]], [['a', '--registered', 'a']]])('needs exactly one target: %j', async ([args]) => {
    expect(await workflowCommand(['validate', ...args])).toMatchObject({
      status: 1,
      output: expect.stringContaining('either'),
    });
  });
});

describe('test', () => {
  const fixture = (mode, final_state, outputs) => ({
    name: mode,
    params: { mode },
    expected: { final_state, outputs },
  });

  test('handlers run apart from each other, with placeholders, and none can hang the command', async () => {
    const { sluice } = inFolder({
      '.env': 'KEY=real-key',
      'sluice.yaml': { version: 1, handlers: { h: { use: './h.ts', config: { key: '${secret:KEY}' } } } },
      'workflow.yaml': workflowWith({ a: { handler: 'h', timeout_seconds: 1, retry: { max_attempts: 2 } } }),
      'h.ts': `import { WorkflowError } from 'sluice';
        let calls: number = 0;
        export default ({ config }) => ({
          async execute({ params: { mode } }) {
            console.log('called');
            console.log('with', mode);
            if (++calls === 1 && mode === 'retry') throw new WorkflowError('Later.', { code: 'BUSY', retryable: true });
            if (mode === 'never') await new Promise(() => {});
            if (mode === 'exit') process.exit(0);
            while (mode === 'loop');
            return { data: { calls, placeholder: config.key === '<sentinel:KEY>' } };
          },
        });`,
      'cases/1.yaml': fixture('retry', 'completed', { a: { calls: 2 } }),
      'cases/2.yml': fixture('plain', 'completed', { a: { calls: 1, placeholder: true } }),
      'cases/3.yaml': fixture('never', 'failed'),
      'cases/4.yaml': fixture('loop', 'failed'),
      'cases/5.yaml': fixture('exit', 'failed'),
      'cases/6.yaml': 'name: [',
      'cases/notes.md': '',
    });
    const { status, json, output } = await sluice('test', '.', '-f', 'cases', '--json');
    expect(output).toContain('| with plain');
    expect(json.results).toMatchObject([
      { name: 'retry', passed: true },
      { name: 'plain', passed: true },
      { passed: true, warnings: [expect.stringContaining('can never return')] },
      { passed: true, warnings: [expect.stringContaining('within 1 s')] },
      { passed: false, error: expect.stringContaining('exited') },
      { name: '6.yaml', passed: false, error: expect.stringContaining('line 1') },
    ]);
    expect(status).toBe(1);
  });

  test('a folder that is missing or empty is no pass', async () => {
    const { sluice } = inFolder({ 'workflow.yaml': workflowWith({ a: {} }), 'empty/notes.md': '' });
    for (const folder of ['absent', 'empty'])
      expect(await sluice('test', '.', '-f', folder)).toMatchObject({
        status: 1,
        output: expect.stringContaining(folder),
      });
  });
});

test('run needs a terminal', async () => {
  const { status, output } = await inFolder({ 'workflow.yaml': workflowWith({ a: {} }) }).sluice('run', '.');
  expect([status, output]).toEqual([1, expect.stringContaining('needs a terminal')]);
});

test("a graph keeps a workflow's text as text", () => {
  const steps = {
    end: agent(),
    _b_: agent({ depends_on: 'end', when: `end.x == '"]<b>#1;\`%% direction TB'` }),
  };
  expect(mermaid(compile(steps)).split('\n').slice(0, 4)).toEqual([
    'flowchart TD',
    '  s0(["end<br>agent"])',
    `  s1(["#95;b#95;<br>agent<br>when end.x == '#34;#93;#60;b#62;#35;1#59;#96;#37;#37; direction#32;TB'"])`,
    '  s0 --> s1',
  ]);
});

test("a project's own catalogue.ts is loaded, whether or not the manifest uses a built-in adapter", async () => {
  const { folder, sluice } = inFolder({
    'job/workflow.yaml': workflowWith({ a: { handler: 'price' } }, { extensions: '../code.ts' }),
    'code.ts': "export { default } from './adapters/catalogue.ts';",
    'adapters/catalogue.ts': 'export default { handlers: { price: { execute: async () => ({}) } } };',
  });
  expect((await sluice('validate', 'job', '--strict')).status).toBe(0);
  save(folder, 'sluice.yaml', { version: 1, adapters: { shop: { use: 'http', config: {} } } });
  expect(await sluice('validate', 'job')).toMatchObject({
    status: 1,
    output: expect.stringContaining('base_url'),
  });
});
