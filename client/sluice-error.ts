import type { Envelope } from '../engine/views/reply/envelope.ts';

/** A call that a deployment refused, or that got no answer from one. */
export class SluiceError extends Error {
  override readonly name = 'SluiceError';

  constructor(
    readonly code: string,
    message: string,
    /** The HTTP status, if anything answered. */
    readonly status?: number,
    /** The refusal, if a deployment sent one. */
    readonly reply?: Envelope,
  ) {
    super(message);
  }
}

/** Returns a refusal's envelope instead of throwing, for a caller that will correct its answer and try again. */
export const orRefusal = (call: Promise<Envelope>): Promise<Envelope> =>
  call.catch((error) => {
    if (error instanceof SluiceError && error.reply) return error.reply;
    throw error;
  });
