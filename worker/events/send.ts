import type { Env } from '../../durable-objects/base/env.ts';
import { type RunRequest, type RunResponse, runNotFound } from '../../durable-objects/run/api.ts';
import { askRun } from '../../durable-objects/run/client.ts';
import { askKeys } from '../../durable-objects/stores/run-keys/client.ts';
import { rethrowWith } from '../../engine/base/errors/lost-reply.ts';
import { fault } from '../../engine/base/errors/workflow-error.ts';
import { sha256 } from '../../engine/base/hash.ts';
import { maySee } from '../../engine/base/identity.ts';
import { isRunId } from '../../engine/base/run-id.ts';
import { DAY_MS } from '../../engine/base/time.ts';
import { quote } from '../../engine/base/wording.ts';
import type { OutsideEvent } from '../../engine/run/tasks/wait.ts';
import { refusal } from '../../engine/views/reply/envelope.ts';

/** For how long a repeat goes to the run that had the event, and not to the subject's next run. */
const REMEMBER_MS = 7 * DAY_MS;

export interface SubjectEvent extends OutsideEvent {
  workflowId: string;
  subject: string;
}

/** Every call has a key, so that a retry on its way to the run is not taken for a second event. */
const withKey = <Event extends OutsideEvent>(event: Event): Event => ({
  ...event,
  key: event.key ?? crypto.randomUUID(),
});

/** The sender's own repeat of an event with no key could count as a second. */
const rethrowFor = ({ key }: OutsideEvent) =>
  rethrowWith(key === undefined ? { effect: 'The event may have arrived.' } : undefined);

export async function sendToRun(env: Env, request: RunRequest, event: OutsideEvent): Promise<RunResponse> {
  if (!isRunId(request.runId)) return runNotFound(request);
  return askRun(env, 'sendEvent', request, withKey(event)).catch(rethrowFor(event));
}

/** Gives an event to the oldest open run with the subject. */
export async function sendToSubject(
  env: Env,
  request: Omit<RunRequest, 'runId'>,
  event: SubjectEvent,
): Promise<RunResponse> {
  const { workflowId, subject, name, key, keyLastsMs: rememberMs = REMEMBER_MS } = event;
  const message = `No open run of workflow ${quote(workflowId)} has the subject ${quote(subject)}.`;
  const none = () => ({ reply: refusal(request.command, fault('STATE_RUN_NOT_FOUND', message)) });
  if (!maySee(request.caller, workflowId)) return none();
  const repeatable =
    key === undefined
      ? undefined
      : { hash: sha256(JSON.stringify([workflowId, subject, name, key])), rememberMs };
  const keyed = withKey(event);
  for (const passed: string[] = []; ; ) {
    const runId = await askKeys(env, workflowId, subject, (keys, line) =>
      keys.recipient(line, passed, repeatable),
    );
    if (runId === undefined) return none();
    const response = await askRun(env, 'sendSubjectEvent', { ...request, runId }, keyed).catch(
      rethrowFor(event),
    );
    const { error_code: code } = response.reply;
    // An imported run says that it has ended.
    if (code !== 'STATE_RUN_NOT_FOUND' && code !== 'STATE_RUN_TERMINAL') return response;
    passed.push(runId);
  }
}
