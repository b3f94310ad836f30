import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startDeployment } from '../support/deployment.ts';
import { agentStep, workflow } from './workflows.ts';

const steps = { sort: agentStep(), reply: agentStep({ depends_on: ['sort'] }) };
const SINGLES = ['one', 'two', 'three', 'four', 'five'];

let sluice;
let agent;
beforeAll(async () => {
  sluice = await startDeployment();
  await Promise.all([
    sluice.register(workflow('desk', { steps })),
    ...SINGLES.map((id) => sluice.register(workflow(id))),
  ]);
  agent = await sluice.token(['agent']);
});
afterAll(() => sluice.stop());

const start = async (workflow_id, more, token) =>
  (await sluice.tool('start_run', { workflow_id, ...more }, token)).run_id;
const claim = (args, token = agent) => sluice.tool('claim_task', { wait_seconds: 0, ...args }, token);
const follow = ({ next_actions: [{ instruction }] }, token = agent) =>
  sluice.tool(instruction.tool, instruction.call_with, token);

test('gives the oldest task of any workflow, and leaves out what an agent started for itself', async () => {
  await start('one', {}, agent);
  const runs = [];
  for (const id of SINGLES) runs.push(await start(id, { hand_off: true }, agent));
  for (const run_id of runs) {
    const claimed = await claim({ wait_seconds: 5 });
    expect(claimed).toMatchObject({ status: 'ok', run_id, lease: { id: expect.any(String) } });
    expect((await follow(claimed)).next_actions).toMatchObject([{ instruction: { tool: 'claim_task' } }]);
  }
  const none = await claim();
  expect([none.status, none.next_actions, none.lease]).toEqual(['ok', [], undefined]);
});

test('obeys confinement and workflow_ids, and warns of an id that it does not know', async () => {
  const confined = await sluice.token(['agent'], { workflows: ['two'] });
  const run_id = await start('one');
  expect((await claim({}, confined)).lease).toBeUndefined();
  const [hidden, absent] = [
    await claim({ workflow_ids: ['one'] }, confined),
    await claim({ workflow_ids: ['on'] }),
  ];
  expect([hidden.lease, absent.lease]).toEqual([undefined, undefined]);
  expect(hidden.warnings).toEqual(absent.warnings.map((warning) => warning.replace("'on'", "'one'")));
  expect(absent.warnings).toHaveLength(1);
  const sender = await sluice.token(['sender']);
  expect((await sluice.rest('POST', '/v1/tasks/claim', { body: {}, token: sender })).status).toBe(403);
  expect((await follow(await claim({ workflow_ids: ['one', 'two'] }))).run_id).toBe(run_id);
});

test('a waiting claim gets a new task, and then one whose lease has run out', async () => {
  const waiting = claim({ wait_seconds: 20, lease_seconds: 0.3 });
  await sleep(100);
  const run_id = await start('three');
  const first = await waiting;
  const second = await claim({ wait_seconds: 20 });
  expect([first.run_id, second.run_id]).toEqual([run_id, run_id]);
  const rest = (path, body) => sluice.rest('POST', `/v1/runs/${run_id}/${path}`, { body, token: agent });
  expect((await rest('steps/draft', { lease_id: first.lease.id })).status).toBe(409);
  expect((await rest(`leases/${second.lease.id}`, { lease_seconds: 0 })).status).toBe(200);
  expect((await follow(await claim({ wait_seconds: 20 }))).run_phase).toBe('completed');
});

test.each([
  ['/v1/tasks/claim', { workflow_ids: ['four'] }],
  ['/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'claim_task' } }],
])('a claim at %s takes no task once its caller has hung up', async (path, body) => {
  const headers = { authorization: `Bearer ${agent}` };
  const post = (signal) =>
    fetch(sluice.url + path, { method: 'POST', headers, body: JSON.stringify(body), signal });
  const patient = post();
  await sleep(300);
  // The latest claim is served first.
  await expect(post(AbortSignal.timeout(500))).rejects.toThrow();
  const run_id = await start('four');
  const reply = await (await patient).json();
  expect(await follow(reply.result?.structuredContent ?? reply)).toMatchObject({
    run_id,
    run_phase: 'completed',
  });
});

test('eight agents do every task once, though some die and the server is killed', async () => {
  const items = Array.from({ length: 40 }, () => ({ params: {} }));
  const { started } = await sluice.tool('start_run_batch', { workflow_id: 'desk', items });
  const open = new Set(started.map(({ run_id }) => run_id));
  const accepted = [];
  let restart;

  async function work(index) {
    for (let reply, claims = 0; open.size > 0; ) {
      try {
        if (!reply?.lease) reply = await claim({ wait_seconds: 0.5, lease_seconds: 2 });
        if (!reply.lease) continue;
        if (index < 2 && ++claims === 2) return;
        const { call_with } = reply.next_actions[0].instruction;
        reply = await sluice.tool(
          'execute_step',
          { ...call_with, params: { lease: call_with.lease_id } },
          agent,
        );
        if (reply.status === 'ok' && !reply.deduped)
          accepted.push(`${call_with.run_id} ${call_with.command}`);
        if (reply.run_phase === 'completed') open.delete(reply.run_id);
        if (open.size < 25) restart ??= sluice.restart({ crash: true });
      } catch {
        await restart;
      }
    }
  }
  await Promise.all(Array.from({ length: 8 }, (_, index) => work(index)));
  expect(new Set(accepted).size).toBe(accepted.length);
  expect(accepted.length).toBeGreaterThan(80 - 8);
}, 90_000);
