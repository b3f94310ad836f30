// Agents that share the work through claim_task.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { keepCalling, medians, range, timed } from '../support/measure.mjs';
import { atLeast, atMost, ms, number, percent, targetTable, times, under } from '../support/report.mjs';
import { INDEX_LAG_MS, withSluice } from '../support/sluice.mjs';

const step = (more) => ({ description: 'Do it.', execution: 'agent', ...more });
const DESK = { steps: { sort: step(), reply: step({ depends_on: ['sort'] }) } };
const PROJECT = { workflows: { desk: DESK, short: DESK, long: DESK } };

async function startRuns({ rest }, workflow_id, count, hand_off = true) {
  const ids = [];
  while (ids.length < count) {
    const items = range(Math.min(count - ids.length, 1000), () => ({ params: {} }));
    const { started } = await rest('start_run_batch', { workflow_id, items, max_items: 1000, hand_off });
    ids.push(...started.map(({ run_id }) => run_id));
  }
  await sleep(2 * INDEX_LAG_MS);
  return ids;
}

/** Follows a reply's leases until it has none. */
async function finish({ mcp }, reply) {
  let last = reply;
  while (last.lease) last = await mcp('execute_step', last.next_actions[0].instruction.call_with);
  assert.equal(last.run_phase, 'completed');
}

async function waking(sluice, { quick }) {
  async function sample() {
    const waiting = sluice.mcp('claim_task', {});
    await sleep(50);
    const start = () => sluice.mcp('start_run', { workflow_id: 'desk', hand_off: true });
    return timed(
      () => Promise.all([waiting, start()]),
      ([claimed]) => finish(sluice, claimed),
    );
  }
  const [elapsed] = await medians([sample], { rounds: quick ? 5 : 60 });
  return ['A waiting agent has a new task', 'from sending the start', ...under(elapsed, 100, ms)];
}

/** A short turn is over before its runs report to the index, so only a long one counts all the work of an answer. */
async function claiming(sluice, size, { quick }) {
  const [runs, callers] = [quick ? 40 : size, 4];
  const perSecond = (hand_off, job) => async () => {
    const ids = await startRuns(sluice, 'desk', runs, hand_off);
    const began = performance.now();
    await keepCalling(
      callers,
      () => ids.length > 0,
      () => job(ids.pop()),
    );
    return (runs / (performance.now() - began)) * 1000;
  };
  const alone = perSecond(false, async (run_id) => {
    await sluice.mcp('execute_step', { run_id, command: 'sort' });
    assert.equal((await sluice.mcp('execute_step', { run_id, command: 'reply' })).run_phase, 'completed');
  });
  const claimed = perSecond(true, async () =>
    finish(sluice, await sluice.mcp('claim_task', { workflow_ids: ['desk'] })),
  );
  const [direct, queued] = await medians([alone, claimed], { rounds: quick ? 1 : 5, warmUp: 1 });
  return [
    `Claiming and answering, over answering alone, for ${number(runs)} runs`,
    `${number(queued)} against ${number(direct)} two-step runs a second, by ${callers} agents`,
    ...atLeast(queued / direct, 0.7, percent),
  ];
}

async function depth(sluice, { quick }) {
  const many = quick ? 500 : 10_000;
  await startRuns(sluice, 'long', many);
  await startRuns(sluice, 'short', 100);
  const sampler = (id) => () =>
    timed(
      () => sluice.mcp('claim_task', { workflow_ids: [id] }),
      ({ run_id, lease }) => sluice.mcp('update_lease', { run_id, lease_id: lease.id, lease_seconds: 0 }),
    );
  const [short, long] = await medians([sampler('short'), sampler('long')], { rounds: quick ? 10 : 150 });
  return [
    `A claim with ${number(many)} tasks waiting, over one with 100`,
    `${ms(long)} against ${ms(short)}`,
    ...atMost(long / short, 1.25, times),
  ];
}

/** One claim in 25 is dropped, as by an agent that died, and the server is killed twice. */
async function fleet(sluice, agents, { quick }) {
  const runs = quick ? 30 : 300;
  const ids = await startRuns(sluice, 'desk', runs);
  const open = new Set(ids);
  const killsAt = [runs / 3, (2 * runs) / 3];
  const worked = new Map();
  let [claims, restarting] = [0];

  async function answer({ run_id, next_actions: [{ instruction }] }) {
    const key = `${run_id} ${instruction.call_with.command}`;
    worked.set(key, (worked.get(key) ?? 0) + 1);
    for (;;) {
      const reply = await sluice.mcp('execute_step', instruction.call_with).catch(() => sleep(50));
      if (reply) return reply;
    }
  }
  async function work() {
    let reply = await sluice.mcp('claim_task', { wait_seconds: 1, lease_seconds: 20 }).catch(() => sleep(50));
    if (!reply?.lease || ++claims % 25 === 0) return;
    while (reply.lease) reply = await answer(reply);
    if (reply.run_phase === 'completed') open.delete(reply.run_id);
    if (open.size > killsAt.at(-1) || restarting) return;
    if (killsAt.pop()) restarting = sluice.restart({ crash: true }).then(() => (restarting = undefined));
  }
  await keepCalling(agents, () => open.size > 0, work);
  await restarting;
  for (const id of ids) assert.equal((await sluice.get(`/v1/runs/${id}/record`)).evidence.length, 2);
  assert.equal(worked.size, 2 * runs);
  const twice = [...worked.values()].filter((count) => count > 1).length;
  return [
    `Tasks done twice by ${agents} agents`,
    `${runs} two-step runs, all completed, through two kills`,
    ...atMost(twice, 0),
  ];
}

export default (options) =>
  withSluice(PROJECT, async (sluice) => [
    targetTable([
      await waking(sluice, options),
      await claiming(sluice, 300, options),
      await claiming(sluice, 2000, options),
      await fleet(sluice, 4, options),
      await fleet(sluice, 32, options),
      await depth(sluice, options),
    ]),
  ]);
