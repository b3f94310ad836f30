import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SluiceClient } from '../../client/client.ts';
import { count } from '../../engine/base/wording.ts';
import { print, warn } from '../terminal.ts';

const LONGEST_WAIT_SECONDS = 30;
const POLL_MS = 250;

/** Has the Worker hold back new calls to handlers and services, and waits for those in flight. */
export async function finishCalls(admin: SluiceClient): Promise<void> {
  const limit = AbortSignal.timeout(LONGEST_WAIT_SECONDS * 1000);
  const timeUp = once(limit, 'abort').then(() => undefined);
  // A Worker that does not answer is restarted all the same.
  const ask = () =>
    Promise.race([
      admin.request<{ calls: number }>('POST', '/v1/restarting', { body: {} }).catch(() => undefined),
      timeUp,
    ]);
  let { calls = 0 } = (await ask()) ?? {};
  if (calls === 0) return;
  print(`Waiting up to ${LONGEST_WAIT_SECONDS} s for ${count(calls, 'call')} in flight.`);
  while (calls > 0 && !limit.aborted) {
    calls = (await ask())?.calls ?? calls;
    // The last of these lets the replies that waited for the calls go out.
    await sleep(POLL_MS);
  }
  if (calls > 0)
    warn(`Cutting off ${count(calls, 'call')}. 'sluice run list --stuck' will show what needs you.`);
}
