import { describe, expect, test } from 'vitest';
import { assemble } from '../../integrations/assemble.ts';
import { adapterOf, projectOf } from './support.ts';

const handler = { execute: async () => ({}) };
const adapter = adapterOf(async () => ({ status: 200, data: { mine: true } }));

describe('an extensions module', () => {
  test.each([
    [{}, 'no default export'],
    [{ default: [] }, 'exports a list'],
    [{ default: () => {} }, 'exports a function'],
    [{ default: { register() {} } }, "'register'"],
    [{ default: { getAdapter() {} } }, "'getAdapter'"],
    [{ default: { handler: {} } }, "unknown key 'handler'. Did you mean 'handlers'?"],
    [{ default: { handlers: [handler] } }, "'handlers' is a list"],
    [{ default: { handlers: { score: () => {} } } }, "handler 'score' is a function"],
    [{ default: { handlers: { score: {} } } }, "handler 'score' has no 'execute'"],
    [{ default: { adapters: { crm: { fetch() {}, create() {} } } } }, "adapter 'crm' has no 'update'"],
    [{ default: { processors: { trim: {} } } }, "processor 'trim' has no 'process'"],
  ])('refusal %# names the module and the fault', (exports, fault) => {
    const { errors } = projectOf({ modules: { 'lib/a.js': exports }, extensions: ['lib/a.js'] });
    expect(errors).toEqual([expect.stringContaining(fault)]);
    expect(errors[0]).toContain("'lib/a.js'");
  });

  test('a name supplied twice names both sources; each kind has its own names', () => {
    const { errors } = projectOf({
      manifest: { adapters: { crm: { use: 'filesystem' } } },
      modules: {
        'a.js': { default: { handlers: { score: handler, crm: handler } } },
        'b.js': { default: { handlers: { score: handler }, adapters: { crm: adapter } } },
      },
      extensions: ['a.js', 'b.js'],
    });
    expect(errors).toEqual([
      expect.stringMatching(/'b.js'.*adapter 'crm'.*manifest entry 'adapters.crm'/),
      expect.stringMatching(/'b.js'.*handler 'score'.*'a.js'/),
    ]);
  });

  test('a different id, and replacing filesystem, only warn', async () => {
    const project = projectOf({
      extension: { handlers: { score: { ...handler, id: 'other' } }, adapters: { filesystem: adapter } },
    });
    expect(project.errors).toEqual([]);
    expect(project.warnings).toEqual([
      expect.stringMatching(/'score'.*'other'/),
      expect.stringContaining('replaces'),
    ]);
    expect((await project.request('filesystem', 'fetch', 'read')).output).toEqual({ mine: true });
  });

  test('the engine sees only traits of the right type', () => {
    const config_schema = { type: 'object' };
    const { traits } = projectOf({
      extension: {
        handlers: { good: { ...handler, uses_resources: ['load'] }, odd: { ...handler, uses_resources: 3 } },
        adapters: { crm: { ...adapter, config_schema, safe_reads: ['get'], defaultRetryAfterSeconds: '5' } },
      },
    });
    expect([...traits.handlers.values()]).toEqual([{ uses_resources: ['load'] }, {}]);
    expect(traits.adapters.get('crm')).toEqual({ config_schema, safe_reads: ['get'] });
  });
});

describe('a manifest entry', () => {
  const withEntry = (entry, exports, secrets) =>
    projectOf({ manifest: { handlers: { score: entry } }, modules: { './a.js': exports }, secrets });

  test('has its factory called once, with its name and its secrets filled in', () => {
    const calls = [];
    const make = (entry) => calls.push(entry) && handler;
    const config = { deep: [{ text: '${secret:A}:${secret:B} costs $$5, $${secret:A}' }], n: 1 };
    const { errors } = withEntry({ use: './a.js#make', config }, { make }, { A: '$$&', B: '${secret:A}' });
    expect(errors).toEqual([]);
    expect(calls).toEqual([
      { id: 'score', config: { deep: [{ text: '$$&:${secret:A} costs $5, ${secret:A}' }], n: 1 } },
    ]);
  });

  const fail = ({ config }) => {
    throw new Error(`bad key ${config.key}`);
  };

  test.each([
    [{ make() {}, other: 1 }, "no export 'default'. It exports 'make', 'other'"],
    [{ default: handler }, 'is an object, not a function'],
    [{ default: fail }, 'its factory threw: bad key [redacted]'],
    [{ default: async (entry) => fail(entry) }, 'its factory is async'],
    [{ default: () => ({}) }, "has no 'execute'"],
  ])('refusal %# names the entry and the fault', (exports, fault) => {
    const { errors } = withEntry({ use: './a.js', config: { key: '${secret:KEY}' } }, exports, {
      KEY: 'hunter2',
    });
    expect(errors).toEqual([expect.stringContaining(fault)]);
    expect(errors[0]).toContain("'handlers.score'");
  });

  test('whose secret is unset is left out', () => {
    const { errors, traits } = withEntry(
      { use: './a.js', config: { key: '${secret:KEY}' } },
      { default: () => handler },
    );
    expect(errors).toEqual([expect.stringContaining("'KEY' is not set")]);
    expect(traits.handlers.has('score')).toBe(false);
  });
});

test('a secret that is named without its prefix is warned of, unless it is escaped', () => {
  const warningsOf = (token) => {
    const config = { base_url: 'https://shop.example', auth: { type: 'bearer', token } };
    const manifest = { version: 1, adapters: { shop: { use: 'http', config } } };
    return assemble({ manifest, extensions: [], modules: new Map() }, new Map()).warnings;
  };
  expect(warningsOf('${TOKEN}')).toEqual([expect.stringContaining('write ${secret:TOKEN}')]);
  expect(warningsOf('$${TOKEN}')).toEqual([]);
});
