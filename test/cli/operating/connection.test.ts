import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SluiceClient } from '../../../client/client.ts';
import { launch, writeProject } from '../../support/command.ts';
import { startService } from '../../support/service.ts';
import { until } from '../../support/until.ts';
import { expectFailure, rowsOf, sluice } from './support.ts';

const summary = (n, more) => ({
  run_id: `run-${n}`,
  workflow_id: 'job',
  workflow_version: 1,
  run_phase: 'completed',
  updated_at: '2020-01-01T00:00:00.000Z',
  steps_with_evidence: 1,
  bytes: 10,
  ...more,
});
const summaries = (length) => Array.from({ length }, (_, n) => summary(n));

/** A stand-in for a deployment, and a project whose record says that it is that project's dev server. */
async function standIn({ onTestFinished }, handler = () => ({ body: { runs: [] } }), record = {}) {
  const service = await startService((request, response) =>
    request.url.startsWith('/v1/registrations') ? { body: { workflows: [] } } : handler(request, response),
  );
  const cwd = writeProject({
    '.sluice/server.json': { format: 1, pid: process.pid, url: service.url, token: 'dev-token', ...record },
  });
  onTestFinished(() => service.stop().then(() => rmSync(cwd, { recursive: true })));
  return { ...service, cwd, run: (args, env) => sluice(args.split(' '), { cwd, env }) };
}

describe.concurrent('reaching a deployment', () => {
  test("the dev server's token goes to it alone, redirects included", async (context) => {
    const other = await standIn(context);
    const dev = await standIn(context, () => ({
      status: 307,
      headers: { location: `${other.url}/v1/runs` },
    }));
    expectFailure(await dev.run('run list'), /SERVICE_UNEXPECTED_REDIRECT/);
    expectFailure(await dev.run('run list', { SLUICE_URL: other.url }), /no token for/);
    expect(dev.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer dev-token']);
    expect(other.requests).toEqual([]);

    expect((await dev.run(`run list --url ${other.url}/mcp`, { SLUICE_TOKEN: 'mine\n' })).code).toBe(0);
    expect(other.requests).toMatchObject([
      { url: expect.stringMatching(/^\/v1\/runs\?/), headers: { authorization: 'Bearer mine' } },
      { url: expect.stringMatching(/^\/v1\/registrations/) },
    ]);
  });

  test('the record of a server that has died is not used', async (context) => {
    const dev = await standIn(context, undefined, { pid: spawnSync(process.execPath, ['-v']).pid });
    expectFailure(await dev.run('token list'), /has stopped\. Start it with 'sluice dev'/);
    expect(dev.requests).toEqual([]);
  });

  test('what is not a deployment gives one message', async (context) => {
    const site = await standIn(context, () => ({ body: '<html>' }));
    expectFailure(await site.run('run list'), /not as a Sluice deployment does/);
    const gone = await startService();
    await gone.stop();
    expectFailure(
      await site.run(`run list --url ${gone.url} --token t`),
      /NETWORK_UNREACHABLE.*ECONNREFUSED/,
    );
  });

  test.for([
    ['a dropped connection', (_request, response) => void response.destroy()],
    ["a gateway's error", () => ({ status: 502, body: 'Bad gateway' })],
  ])('after %s a write may have taken effect, and a read has none', async ([, handler], context) => {
    const { url } = await standIn(context, handler);
    const client = new SluiceClient({ url, token: 't' });
    await expect(client.startRun({ workflow_id: 'pay' })).rejects.toThrow(/may have taken effect/);
    await expect(client.getRunState('r')).rejects.toThrow(/^(?!.*taken effect)/);
  });

  test('a write that made no connection has had no effect', async () => {
    const gone = await startService();
    await gone.stop();
    const client = new SluiceClient({ url: gone.url, token: 't' });
    await expect(client.startRun({ workflow_id: 'pay' })).rejects.toThrow(/ECONNREFUSED \S+$/);
  });

  test.for([
    ['run list --status done', /Allowed choices are running/],
    ['run list --stuck --status failed', /cannot be used with/],
    ['run list --older-than 1d', /needs that flag/],
    ['run cleanup --older-than 0', /A duration is/],
    ['run start job --params {a:1}', /--params is not valid JSON/],
    ['run diff rpl_1 2', /cannot be compared/],
    ['run reclaim', /either a run's id or --all/],
    ['run reclaim r --all', /either a run's id or --all/],
    ['run reclaim r --step s', /--step needs --force/],
    ['run reclaim r --force', /--force needs --step or --all/],
    ['run reclaim r --fail', /need --step/],
    ['run reclaim --all --step s --force', /needs --workflow/],
    ['run reclaim --workflow w --step s --older-than 1h', /cannot be used with/],
    ['run reclaim r --workflow job', /need --all/],
    ['run drain --force', /either a run's id or --all/],
    ['run purge r --older-than 1d --force', /either a run's id or --older-than/],
    ['run import .', /it is a folder/],
    ['run inspect ..', /STATE_RUN_NOT_FOUND/],
    ['run list --url localhost:8787', /must be a deployment's address/],
    ['run list --token=', /is empty/],
  ])('%s is refused before anything is sent', async ([args, message], context) => {
    const dev = await standIn(context);
    expectFailure(await dev.run(args), message);
    expect(dev.requests).toEqual([]);
  });
});

describe.concurrent('long output and long work', () => {
  test('a list reads every page, keeps a run to its line, and outlives its reader', async (context) => {
    const hostile = summary('last', { workflow_id: '\x1b[2Ja\nb\tc\u202e' });
    const dev = await standIn(context, ({ url }) => ({
      body: url.includes('cursor=2') ? { runs: [hostile] } : { runs: summaries(5000), next_cursor: '2' },
    }));
    const rows = rowsOf(await dev.run('run list'));
    expect(rows).toHaveLength(5001);
    expect(rows.at(-1).slice(0, 2)).toEqual(['run-last', '\\u001b[2Ja b c\\u202e v1']);

    const { child, exited, output } = launch(['run', 'list'], { cwd: dev.cwd });
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await exited).toBe(0);
    expect(output()).not.toMatch(/EPIPE/);
  });

  test('a purge is bounded, has each run check its age, and says what it did before a failure', async (context) => {
    let [open, most] = [0, 0];
    const dev = await standIn(context, async ({ method, url }, response) => {
      if (method === 'GET') return { body: { runs: summaries(100) } };
      if (url.includes('/run-30?')) return void response.destroy();
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 20));
      open--;
      return { body: { purged: true } };
    });
    const result = await dev.run('run purge --older-than 1d --force');
    const deleted = dev.requests.filter(({ method }) => method === 'DELETE').map(({ url }) => url.slice(9));
    const reported = rowsOf(result).flatMap(([id, , , , outcome]) => (outcome === 'purged' ? id : []));
    expect(deleted.sort()).toEqual([...reported, 'run-30'].map((id) => `${id}?older_than=1d`).sort());
    expect(most).toBeGreaterThan(1);
    expect(most).toBeLessThanOrEqual(8);
    expect(result).toMatchObject({ code: 1, err: expect.stringMatching(/Stopped after \d\d of 100 runs/) });
  });

  test('reclaim --all only asks without --force, and a suggestion names its item', async (context) => {
    const claims = [{ step: 'safe', item_index: 0, state: 'claim_stale', deadline: null }];
    const dev = await standIn(context, ({ url }) => ({
      body: url.includes('?') ? { runs: [summary(0, { findings: ['stale_claim'] })] } : { claims },
    }));
    expect(rowsOf(await dev.run('run reclaim --all'))).toEqual([['run-0', 'safe[0]', 'claim_stale', 'none']]);
    await dev.run('run reclaim --all --older-than 2h --force');
    expect(dev.requests.flatMap(({ method, body }) => (method === 'POST' ? JSON.parse(body) : []))).toEqual([
      { dry_run: true },
      { older_than: '0m', dry_run: true },
      { dry_run: true },
      { older_than: '2h' },
    ]);
    expect((await dev.run('run reclaim run-0')).out).toContain('run-0 --step safe --item 0 --force');
  });

  test('drain --all covers overdue gates only with --expired, the oldest or not', async (context) => {
    const runs = [
      summary(0, { gate: { expires_at: summary(0).updated_at } }),
      summary(1, { gate: {}, open_gate_count: 2 }),
      summary(2, { gate: {} }),
    ];
    const dev = await standIn(context, ({ method, url }) => ({
      body:
        method === 'GET'
          ? { runs: url.includes('gate_waiting') ? runs : [] }
          : { duties: [{ step: 'ask', state: 'expired' }], warnings: [] },
    }));
    expect((await dev.run('run drain --all --force')).out).toBe('Nothing is owed.\n');
    expect(rowsOf(await dev.run('run drain --all --expired --force'))).toEqual([
      ['run-0', 'gate', 'ask', 'expired'],
      ['run-1', 'gate', 'ask', 'expired'],
    ]);
  });

  test('an export that is cut short, or interrupted, leaves nothing', async (context) => {
    const dev = await standIn(context, ({ url }, response) => {
      if (url.includes('short')) return { body: '{"run": {' };
      response.write('{"run": {', () => url.includes('lost') && response.destroy());
    });
    expectFailure(await dev.run('run export short'), /not a whole bundle/);
    expectFailure(await dev.run('run export lost'), /NETWORK_UNREACHABLE/);
    const { child, exited } = launch(['run', 'export', 'slow'], { cwd: dev.cwd });
    await until(() => expect(readdirSync(dev.cwd)).toHaveLength(2));
    child.kill('SIGINT');
    expect(await exited).toBe(130);
    expect(readdirSync(dev.cwd)).toEqual(['.sluice']);
  });

  test('a name stays within its segment of the path', async (context) => {
    const { url, requests } = await standIn(context);
    await new SluiceClient({ url, token: 't' }).answerGate('../tokens?', 'a#b', { choice: 'approve' });
    expect(requests[0].url).toBe('/v1/runs/..%2Ftokens%3F/gates/a%23b');
  });
});
