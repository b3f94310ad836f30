import { LostReply } from '../../engine/base/errors/lost-reply.ts';
import { fault, WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { type Envelope, refusal } from '../../engine/views/reply/envelope.ts';
import type { OperationResult } from './operation.ts';

/** A body or arguments that cannot be read, which is a 400 over REST. */
export class MalformedCall extends WorkflowError {
  constructor(
    message: string,
    code: 'VALIDATION_INPUT_SCHEMA' | 'RESOURCE_FORMAT_INVALID' = 'VALIDATION_INPUT_SCHEMA',
  ) {
    super(message, { code, agentAction: 'provide_input' });
  }
}

/** What MCP, REST or the console sends back for a call. */
export interface Result<Reply = object> extends OperationResult<Reply> {
  malformed?: boolean;
}

export const isEnvelope = (reply: object): reply is Envelope => 'context_hint' in reply && 'status' in reply;

/** The refusal for whatever was thrown. An unexpected error goes to the log, and never to the caller. */
export function failure(command: string, error: unknown, runId?: string): Result<never> {
  if (!(error instanceof WorkflowError)) {
    console.error(`${command} failed unexpectedly.`, error);
    return failure(
      command,
      fault('ENGINE_INTERNAL', "An unexpected fault; the deployment's log has it."),
      runId,
    );
  }
  const reply = refusal(command, error, runId);
  // The run may have stored the write before the fault, so the usual hint that nothing changed could be false.
  if (error instanceof LostReply && error.doubt) reply.context_hint = error.message;
  else if (error instanceof LostReply || error.category === 'ENGINE')
    reply.context_hint = `The call may or may not have taken effect. ${error.message}`;
  return { reply, malformed: error instanceof MalformedCall };
}
