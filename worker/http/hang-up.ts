import { waitUntil } from 'cloudflare:workers';
import type { Env } from '../../durable-objects/base/env.ts';
import { respond } from './respond.ts';

/** JSON may begin with white space. */
const SPACE = new TextEncoder().encode(' ');

/** A closed socket takes the first write, and its refusal is seen only after a turn or two of the event loop. */
const ROUNDS = 4;

/**
 * Lets `serve` ask whether its caller has hung up. Cloudflare cancels such a request by itself, but a local workerd
 * finds out only by writing to the socket, and `request.signal` is silent until then. So asking begins the reply,
 * as JSON with status 200.
 */
export function withHangUpCheck(
  env: Env,
  serve: (hasHungUp?: () => Promise<boolean>) => Promise<Response>,
): Promise<Response> {
  if (!env.SLUICE_DEV) return serve();
  return new Promise((resolve, reject) => {
    let writer: WritableStreamDefaultWriter | undefined;

    function beginReply(): WritableStreamDefaultWriter {
      const { readable, writable } = new IdentityTransformStream();
      const begun = writable.getWriter();
      resolve(respond({ reply: readable }, 200));
      const finish = async (response: Response) => {
        await begun.write(await response.arrayBuffer());
        await begun.close();
      };
      waitUntil(served.then(finish).catch((error) => begun.abort(error)));
      return begun;
    }

    async function hasHungUp(): Promise<boolean> {
      writer ??= beginReply();
      try {
        await writer.write(SPACE);
        for (let round = 0; round < ROUNDS; round++) {
          await scheduler.wait(1);
          await writer.write(SPACE);
        }
        return false;
      } catch {
        return true;
      }
    }

    const served = serve(hasHungUp);
    served.then(resolve, reject);
  });
}
