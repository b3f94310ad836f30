import type { JsonObject } from '../json.ts';
import { WorkflowError } from './workflow-error.ts';

const CAUSES = {
  STATE_RUN_BUSY: 'Storage is overloaded.',
  ENGINE_STORE_FAILED: 'Storage did not answer.',
};

/** What a call may have done, if a repeat would do it twice. */
export interface Doubt {
  effect: string;
  details?: JsonObject;
}

/** An object gave no reply, and may have stored the call first. With a `doubt`, the caller must not just repeat it. */
export class LostReply extends WorkflowError {
  declare readonly code: keyof typeof CAUSES;

  constructor(
    code: keyof typeof CAUSES,
    readonly doubt?: Doubt,
  ) {
    const advice = doubt
      ? `${doubt.effect} Check before you send the call again.`
      : 'Send the call again shortly.';
    super(`${CAUSES[code]} ${advice}`, {
      code,
      agentAction: doubt ? 'report_to_user' : 'wait_and_proceed',
      details: doubt?.details,
    });
  }
}

/** For `catch`, on a call that Sluice can repeat safely but its own caller cannot. */
export const rethrowWith =
  (doubt: Doubt | undefined) =>
  (error: unknown): never => {
    throw doubt && error instanceof LostReply ? new LostReply(error.code, doubt) : error;
  };
