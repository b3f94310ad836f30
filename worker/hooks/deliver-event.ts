import type { Env } from '../../durable-objects/base/env.ts';
import { deployedCode } from '../../durable-objects/project-code.ts';
import { ENGINE_CALLER } from '../../durable-objects/run/api.ts';
import { orFault, WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { quote } from '../../engine/base/wording.ts';
import type { WebhookEvent } from '../../engine/definition/trigger/webhook-event.ts';
import { eventOf } from '../../engine/definition/workflow/defaults.ts';
import type { EventWebhook } from '../../engine/definition/workflow/definition.ts';
import type { Workflow } from '../../engine/definition/workflow/workflow.ts';
import { withDefaults } from '../../engine/language/schema/params.ts';
import { sendToRun, sendToSubject } from '../events/send.ts';
import { type Answer, accepted, deduplicated, discarded, refused, rejected } from './answers.ts';
import type { Arrival } from './receive.ts';
import { storable } from './storable.ts';

export const EVENT_FAILURE = 'event_not_recorded';

/** The subject or the run id that the request names. */
function recipientIn(
  event: WebhookEvent,
  workflow: Workflow,
  { subject_from, run_from = '' }: EventWebhook,
): string | { missing: string } {
  const from = subject_from ?? run_from;
  if (typeof from === 'string')
    return event.id(from) ?? { missing: `The request has no text or number at ${quote(from)}.` };
  const schema = workflow.definition.params_schema;
  const key = orFault(() => workflow.subjectOf(withDefaults(schema, event.params(from, schema))) ?? '');
  return key instanceof WorkflowError ? { missing: key.message } : key;
}

/** Gives an event to the open run that the request names, unless a copy of it has come before. */
export async function deliverEvent(
  env: Env,
  workflow: Workflow,
  [name, rules]: [string, EventWebhook],
  { event, id: key, idLastsMs: keyLastsMs, warning }: Arrival,
): Promise<Answer> {
  const found = recipientIn(event, workflow, rules);
  if (typeof found !== 'string') {
    const message = found.missing;
    return rejected(400, { error: 'run_unresolvable', message, status: 'rejected' }, message);
  }
  const redact = await deployedCode(env).redactor();
  const recipient = redact(found);
  const schema = workflow.graph.find(({ spec }) => eventOf(spec.wait) === name)?.spec.input_schema;
  const given = rules.params_map ? event.params(rules.params_map, schema) : (event.value('body') ?? {});
  const { value: body, redacted } = storable(given, rules.auth, redact);
  const outside = { name, body, redacted, key, keyLastsMs };

  // The webhook's secret is good for the runs of its own workflow alone.
  const { id: workflowId } = workflow.definition;
  const request = { caller: { ...ENGINE_CALLER, workflows: [workflowId] }, command: 'webhook', noWait: true };
  const { reply, position } = await (rules.run_from === undefined
    ? sendToSubject(env, request, { ...outside, workflowId, subject: recipient })
    : sendToRun(env, { ...request, runId: recipient }, outside));
  const { run_id: runId, run_phase: phase, deduped, summary, error_code: code, errors } = reply;
  if (deduped === undefined || !phase) {
    const message =
      code === 'STATE_RUN_NOT_FOUND' && rules.run_from
        ? `Workflow ${quote(workflowId)} has no run ${quote(recipient)}.`
        : errors.join(' ');
    return refused({ code, message }, EVENT_FAILURE);
  }
  if (reply.discarded) return { ...discarded(runId, summary), position };
  const answer = deduped
    ? deduplicated(runId, phase, summary)
    : accepted(runId, phase, reply.late ? summary : warning);
  return { ...answer, position };
}
