import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launch } from '../support/command.ts';
import { startDeployment } from '../support/deployment.ts';
import { startService } from '../support/service.ts';
import { until } from '../support/until.ts';

const RUNS = 5;
const call = (fields) => ({ description: 'A write.', execution: 'auto', handler: 'post', ...fields });

let sluice;
let service;
let open;
let opened;
const stall = () => {
  service.requests.length = 0;
  opened = new Promise((resolve) => (open = resolve));
};
const code = (
  version,
) => `export default { handlers: { post: { id: 'post', async execute(_, { idempotency_key }) {
  await fetch('${service.url}/${version}', { method: 'POST', body: idempotency_key });
  return {};
} } } };`;

beforeAll(async () => {
  service = await startService(() => opened.then(() => ({ body: {} })));
  const steps = { charge: call(), ship: call({ depends_on: 'charge' }) };
  const workflow = { id: 'order', name: 'Order', version: 1, extensions: './code.mjs', steps };
  sluice = await startDeployment({
    files: { 'order/workflow.yaml': workflow, 'order/code.mjs': code('old') },
  });
});
afterAll(() => Promise.all([sluice.stop(), service.stop()]));

async function startStalled() {
  stall();
  const items = Array.from({ length: RUNS }, () => ({ params: {} }));
  const { started } = await sluice.tool('start_run_batch', { workflow_id: 'order', items });
  await until(() => expect(service.requests).toHaveLength(RUNS));
  return started.map(({ run_id }) => run_id);
}

const untilCompleted = (ids) =>
  until(async () => {
    for (const run_id of ids)
      expect((await sluice.tool('get_run_state', { run_id })).run_phase).toBe('completed');
  });

test('a reload lets the calls in flight finish, and leaves the next ones to the new code', async () => {
  const ids = await startStalled();
  writeFileSync(join(sluice.folder, 'order/code.mjs'), code('new'));
  await until(() => expect(sluice.output()).toContain(`for ${RUNS} calls in flight`));
  open();
  await untilCompleted(ids);
  expect(service.requests.map(({ url, body }) => `${url} ${body}`).sort()).toEqual(
    ids.flatMap((id) => [`/old ${id}:charge`, `/new ${id}:ship`]).sort(),
  );
});

test('a step that a crash cut off is listed, and reclaimed, in all runs of its workflow', async () => {
  const reclaim = async (...args) => {
    const { exited, output } = launch(['run', 'reclaim', ...args], { cwd: sluice.folder });
    return [await exited, output()];
  };
  const ids = await startStalled();
  await sluice.restart({ crash: true });
  open();
  for (const run_id of ids) await sluice.tool('advance_run', { run_id });
  await until(async () => expect((await sluice.tool('list_runs', { stuck: true })).runs).toHaveLength(RUNS));

  const step = ['--workflow', 'order', '--step', 'charge'];
  const [all, listing, other] = await Promise.all([
    reclaim('--all', '--force'),
    reclaim(...step),
    sluice.rest('POST', `/v1/runs/${ids[0]}/reclaim`, { body: { step: 'ship', cut_off_only: true } }),
  ]);
  expect(all).toEqual([1, expect.stringContaining(step.join(' '))]);
  expect(listing).toEqual([0, expect.stringContaining(`${RUNS} claims would be reclaimed`)]);
  expect([other.body.claims, service.requests.length]).toEqual([[], RUNS]);
  expect(await reclaim(...step, '--force')).toEqual([0, expect.stringContaining(`Reclaimed ${RUNS} claims`)]);
  await untilCompleted(ids);
});
