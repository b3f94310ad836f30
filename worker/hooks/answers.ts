import type { Delivery } from '../../durable-objects/stores/delivery-log.ts';
import type { ErrorCode } from '../../engine/base/errors/catalogue.ts';
import { LostReply } from '../../engine/base/errors/lost-reply.ts';
import { WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { type Json, own } from '../../engine/base/json.ts';
import { clip, quote, quoteList } from '../../engine/base/wording.ts';
import type { HookRefusal } from '../../engine/definition/trigger/refusal.ts';
import type { Phase } from '../../engine/run/log/seal.ts';
import type { RunPosition } from '../../engine/views/run-position.ts';
import { UnknownEncoding } from '../http/body.ts';
import { MalformedCall } from '../operations/failure.ts';
import { BODY_BYTES } from './body.ts';

const REASON_CHARACTERS = 500;

/** What a webhook's sender is told. */
export interface Reply {
  status: number;
  body: { error?: string; run_id?: string; [field: string]: Json | undefined };
  headers?: Record<string, string>;
  /** Sent in place of `body`. */
  text?: string;
  /** For the deployment's log. */
  position?: RunPosition;
}

/** A reply, and what the log keeps if the sender was authenticated. */
export interface Answer extends Reply {
  delivery: Delivery;
  /** Counted in place of `delivery`, if the sender was not authenticated. */
  refusal?: HookRefusal;
  /** The run that the request reached, or that a copy of it had. */
  run?: { id: string; phase: Phase };
}

export function rejected(status: number, body: Answer['body'], why?: string): Answer {
  const reason = why === undefined ? body.error : clip(`${body.error}: ${why}`, REASON_CHARACTERS);
  return { status, body, delivery: { status: 'rejected', reason } };
}

export const NOT_POST = rejected(405, { error: 'method_not_allowed' });
/** An unknown path and a bad signature get the same answer, so that paths cannot be discovered. */
export const FORBIDDEN = rejected(403, { error: 'forbidden' });
export const forbidden = (refusal: HookRefusal): Answer => ({ ...FORBIDDEN, refusal });
export const UNSUPPORTED_TYPE: Answer = {
  ...rejected(415, { error: 'unsupported_media_type' }),
  refusal: {
    cause: 'wrong_type',
    reason: "The header 'Content-Type' names neither JSON, JSON lines nor a form.",
  },
};
export const REPLAYED = forbidden({ cause: 'replayed', reason: 'The signature had already been used.' });

export function reusedSignature(unsigned: string[]): Answer {
  const message = `This signed body has come before with another value at ${quoteList(unsigned)}, which the signature does not cover. If different events can have the same body, give the webhook their id as 'dedup.id_from', or 'dedup: false'.`;
  return rejected(409, { error: 'signature_reused', message, status: 'rejected' }, message);
}

/** The answer for what receiving a body threw. */
export function unreceived(error: unknown): Answer {
  const answer = failed(error);
  const reason = `The body is larger than ${BODY_BYTES} bytes.`;
  return answer.status === 413 ? { ...answer, refusal: { cause: 'too_large', reason } } : answer;
}

/** The answer for what reading a request threw. */
export function unparsable(error: unknown): Answer {
  if (error instanceof SyntaxError) return rejected(400, { error: 'invalid_json' });
  if (!(error instanceof MalformedCall)) return failed(error);
  const { message } = error;
  return error instanceof UnknownEncoding
    ? rejected(415, { ...UNSUPPORTED_TYPE.body, message }, message)
    : rejected(400, { error: 'invalid_body', message }, message);
}

export const handshake = (text?: string): Answer => ({
  status: 200,
  body: {},
  text,
  delivery: { status: 'ignored', reason: "It was the sender's check of this address, and was answered." },
});

export const ignored = (reason: string): Answer => ({
  status: 200,
  body: { status: 'ignored' },
  delivery: { status: 'ignored', reason },
});

export const noIdAt = (path: string): string => `The request has no event id at ${quote(path)}.`;

export const missingId = (path: string): Answer =>
  rejected(400, { error: 'dedup_id_unresolvable', status: 'rejected' }, noIdAt(path));

export const deduplicated = (
  run_id: string,
  run_phase: Phase,
  reason = 'A run already has this event id.',
): Answer => ({
  status: 200,
  body: { status: 'deduplicated', run_id, run_phase },
  run: { id: run_id, phase: run_phase },
  delivery: { status: 'deduplicated', reason, run_id },
});

export const accepted = (run_id: string, phase: Phase, warning?: string): Answer => ({
  status: 202,
  body: { run_id, status: 'accepted' },
  run: { id: run_id, phase },
  delivery: { status: 'accepted', reason: warning, run_id },
});

export function discarded(run_id: string, message?: string): Answer {
  const answer = rejected(409, { error: 'event_discarded', message, status: 'rejected', run_id }, message);
  return { ...answer, delivery: { ...answer.delivery, run_id } };
}

type Refusal = [status: number, error: string];

/** The refusals that a sender is told the reason for. */
const REFUSALS: Record<string, Refusal> = {
  VALIDATION_INPUT_SCHEMA: [400, 'params_invalid'],
  VALIDATION_EMPTY_VALUE: [400, 'params_invalid'],
  STATE_RUN_NOT_FOUND: [404, 'run_not_found'],
  STEP_NOT_FOUND: [404, 'event_not_awaited'],
  STATE_RUN_ALREADY_ACTIVE: [409, 'run_already_active'],
  STATE_RUN_TERMINAL: [409, 'run_ended'],
  RESOURCE_TOO_LARGE: [413, 'payload_too_large'],
  RESOURCE_QUEUE_FULL: [429, 'too_many_events'],
} satisfies Partial<Record<ErrorCode, Refusal>>;

/** The answer for a refusal. Any that is not expected goes to the Worker's log, and never to the sender. */
export function refused(
  { code = '', message }: { code?: string; message?: string },
  otherwise = 'run_not_created',
  cause: unknown = message,
): Answer {
  const [status, error] = own(REFUSALS, code) ?? [];
  if (status) {
    const error_code = status === 400 ? undefined : code;
    return rejected(status, { error, error_code, message, status: 'rejected' }, message);
  }
  console.error(`A webhook failed with ${otherwise}.`, cause);
  return rejected(500, { error: otherwise, status: 'rejected' }, message);
}

/** The answer for whatever was thrown. */
export function failed(error: unknown, otherwise?: string): Answer {
  if (error instanceof LostReply && error.doubt) {
    const { message, details } = error;
    return rejected(500, { error: 'outcome_unknown', status: 'unknown', message, ...details }, message);
  }
  return refused(error instanceof WorkflowError ? error : {}, otherwise, error);
}
