import { backoffMs } from '../../engine/base/backoff.ts';
import { asLaterFormat } from '../../engine/base/errors/later-format.ts';
import { LostReply } from '../../engine/base/errors/lost-reply.ts';

/** An object's methods as its callers see them. The runtime's own mapping cannot cope with recursive JSON. */
export type Stub<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** A binding does not name its class, or `Env` would import every class. Each class's client names it. */
export interface Objects {
  getByName(name: string): unknown;
}

const TRIES = 3;

const isMarked = (error: unknown, mark: 'retryable' | 'overloaded') =>
  error instanceof Error && Reflect.get(error, mark) === true;

/**
 * Calls an object. Anything that it throws becomes a `LostReply`, so objects must return their
 * refusals. A `repeatable` call is harmless if it arrives twice, and is retried after a transient failure.
 */
export async function callObject<Api, Result>(
  objects: Objects,
  name: string,
  call: (stub: Stub<Api>) => Promise<Result>,
  { repeatable = true } = {},
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      // A stub that has thrown stays broken, so each try takes a new one.
      return await call(objects.getByName(name) as Stub<Api>);
    } catch (error) {
      const unreadable = asLaterFormat(error);
      if (unreadable) throw unreadable;
      const doubt = repeatable ? undefined : { effect: 'The call may have taken effect.' };
      // Not only a full queue has this mark. So has an object that was reset after it wrote, as when its disk is slow.
      if (isMarked(error, 'overloaded')) throw new LostReply('STATE_RUN_BUSY', doubt);
      if (!repeatable || !isMarked(error, 'retryable') || tries === TRIES) {
        console.error(`The call to object ${name} failed.`, error);
        throw new LostReply('ENGINE_STORE_FAILED', doubt);
      }
      await scheduler.wait(backoffMs({ firstMs: 100 }, tries) * (0.5 + Math.random()));
    }
  }
}
