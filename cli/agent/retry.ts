import { setTimeout as sleep } from 'node:timers/promises';
import { SluiceError } from '../../client/sluice-error.ts';
import { backoffMs } from '../../engine/base/backoff.ts';
import { warn } from '../terminal.ts';

/** Together the waits come to about a minute. */
const BACKOFF = { firstMs: 500, longestMs: 4000 };
const TRIES = 19;

const isTransient = (error: unknown) => error instanceof SluiceError && (error.status ?? 500) >= 500;

/** Retries for a minute, since the deployment may be restarted or redeployed. `call` must be safe to repeat. */
export async function withRetry<Reply>(call: () => Promise<Reply>, signal: AbortSignal): Promise<Reply> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!isTransient(error) || tries === TRIES) throw error;
      if (tries === 1) warn('The deployment is not answering. Trying again for a minute.');
      await sleep(backoffMs(BACKOFF, tries), undefined, { signal });
    }
  }
}
