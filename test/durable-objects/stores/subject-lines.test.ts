import { resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startTestWorker } from '../../support/test-worker.ts';

const runtime = startTestWorker(resolve(import.meta.dirname, 'subject-lines-worker.ts'));
afterAll(() => runtime.dispose());

const place = (ticket) => ({ ticket, runId: `run ${ticket}` });
const call = async (...given) =>
  (await runtime.dispatchFetch('http://127.0.0.1/', { method: 'POST', body: JSON.stringify(given) })).json();

test('a search of the line skips nobody when the place that it has reached leaves, or comes back at the end', async () => {
  for (const ticket of ['a', 'b', 'c', 'd']) await call('join', place(ticket));
  expect(await call('ahead', 'd', 'b')).toEqual([place('c')]);
  await call('leave', 'a');
  expect(await call('ahead', 'd', 'a')).toEqual([place('b'), place('c')]);
  await call('join', place('a'));
  expect(await call('ahead', 'd', 'a')).toEqual([place('b'), place('c')]);
});
