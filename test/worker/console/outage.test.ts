import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { startTestWorker } from '../../support/test-worker.ts';
import { workflow } from '../hooks/support.ts';
import { Visitor } from './visitor.ts';

const ADMIN = 'an admin token for these tests';

test('a start form says that no run was started only if that is known', async (context) => {
  const runtime = startTestWorker(resolve(import.meta.dirname, '../hooks/watched-worker.ts'), {
    host: '127.0.0.1',
    bindings: { SLUICE_ADMIN_TOKEN: ADMIN, SLUICE_SECRET: 'a root secret for these tests' },
  });
  context.onTestFinished(() => runtime.dispose());
  const { origin } = await runtime.ready;
  await fetch(`${origin}/v1/workflows`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      source: JSON.stringify(
        workflow('pay', undefined, { subject: { key: 'ledger', on_conflict: 'reject' } }),
      ),
    }),
  });
  const visitor = await new Visitor(origin).signIn(ADMIN);
  const page = await visitor.post('/console/workflows/pay', { once: 'a' }, { origin, 'x-down': 'RUNS' });
  expect([page.status, page.text]).toEqual([503, expect.stringContaining('The run may have started.')]);
  expect(page.text).not.toContain('No run was started');

  expect((await visitor.post('/console/workflows/pay', { once: 'b' })).status).toBe(303);
  expect((await visitor.post('/console/workflows/pay', { once: 'c' })).text).toContain('No run was started.');
});
