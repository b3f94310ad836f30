import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ReportPool } from '../../../durable-objects/base/report-pool.ts';

let pool;
let sent;
/** A run that has not changed gives the same object again. */
const made = {};
const summary = (run_id, version = 1) => (made[run_id + version] ??= { run_id, version });
const leave = (one) => pool.leave(one.run_id, one);
const send = (one, call) => pool.send(one.run_id, one, call);
const report = (...which) =>
  send(summary(...which), async (all) => sent.push(all.map((one) => one.run_id + one.version)));

beforeEach(() => {
  vi.useFakeTimers();
  pool = new ReportPool();
  sent = [];
});
afterEach(() => vi.useRealTimers());

test('one report takes along what other runs left, and theirs then send nothing', async () => {
  for (const id of 'abc') leave(summary(id));
  for (const id of 'adbc') await report(id);
  expect(sent).toEqual([['a1', 'b1', 'c1'], ['d1']]);
});

test('a run that has changed since it left its summary reports the change', async () => {
  leave(summary('b'));
  await report('a');
  await report('b', 2);
  expect(sent).toEqual([['a1', 'b1'], ['b2']]);
});

test.each([
  ['fails', () => Promise.reject(new Error('The index is down.'))],
  ['never returns', () => new Promise(() => {})],
])('a run reports for itself when the one that took its summary %s', async (_, call) => {
  leave(summary('b'));
  send(summary('a'), call).catch(() => {});
  await vi.advanceTimersByTimeAsync(500);
  await report('b');
  expect(sent).toEqual([['b1']]);
});

test('a summary left while an earlier one is on its way is not taken for delivered', async () => {
  leave(summary('b'));
  await send(summary('a'), async () => leave(summary('b', 2)));
  await report('b', 2);
  expect(sent).toEqual([['b2']]);
});

test('what a reset run left long ago is dropped, since the run may have been purged', async () => {
  leave(summary('b'));
  vi.advanceTimersByTime(2001);
  await report('a');
  expect(sent).toEqual([['a1']]);
});

test('a slow index is sent no summary more than twice', () => {
  const ids = Array.from({ length: 100 }, (_, n) => `${n}`);
  for (const id of ids) leave(summary(id));
  for (const id of ids) send(summary(id), (all) => new Promise(() => sent.push(...all)));
  expect(sent).toHaveLength(199);
});
