import type { Json } from '../../engine/base/json.ts';
import { sendToRun, sendToSubject } from '../events/send.ts';
import { RUN_ID } from './arguments.ts';
import { defineOperation } from './operation.ts';
import { WORKFLOW_ID } from './workflows.ts';

const EVENT_ARGUMENTS = {
  event: { type: 'string', description: "The name in the step's `wait.event`." },
  body: { description: "Any JSON that fits the step's `input_schema`." },
  idempotency_key: {
    type: 'string',
    minLength: 1,
    maxLength: 255,
    description: 'A repeat with the same key changes nothing.',
  },
} as const;

const EVENT_ROUTE = {
  method: 'POST',
  jsonBody: 'body',
  headers: { 'Idempotency-Key': 'idempotency_key' },
} as const;

const sendEvent = defineOperation({
  name: 'send_event',
  title: 'Send a run an event',
  description:
    "Completes the steps that wait for this event, with the request's JSON body as their output. An event that comes early is kept. In a loop each pass takes the oldest that it has not had; elsewhere the first stands.",
  roles: ['sender'],
  args: { run_id: RUN_ID, ...EVENT_ARGUMENTS },
  required: ['run_id', 'event'],
  route: { ...EVENT_ROUTE, path: '/v1/runs/:run_id/events/:event' },
  perform: ({ run_id: runId, event: name, body = {}, idempotency_key: key }, { env, caller, ifVersion }) =>
    sendToRun(env, { runId, caller, ifVersion, command: 'send_event' }, { name, body: body as Json, key }),
});

const sendSubjectEvent = defineOperation({
  name: 'send_subject_event',
  title: 'Send an event by subject',
  description: "As `send_event`, to the workflow's oldest open run with this subject. It starts no run.",
  roles: ['sender'],
  args: {
    workflow_id: WORKFLOW_ID,
    subject: { type: 'string', minLength: 1, description: "What the run's `subject.key` came to." },
    ...EVENT_ARGUMENTS,
  },
  required: ['workflow_id', 'event', 'subject'],
  route: { ...EVENT_ROUTE, path: '/v1/workflows/:workflow_id/events/:event' },
  perform: (
    { workflow_id: workflowId, subject, event: name, body = {}, idempotency_key: key },
    { env, caller },
  ) =>
    sendToSubject(
      env,
      { caller, command: 'send_subject_event' },
      { workflowId, subject, name, body: body as Json, key },
    ),
});

export const eventOperations = [sendEvent, sendSubjectEvent];
