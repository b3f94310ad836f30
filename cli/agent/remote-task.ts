import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SluiceClient } from '../../client/client.ts';
import type { StepAnswer } from '../../client/requests.ts';
import { SluiceError } from '../../client/sluice-error.ts';
import type { JsonObject } from '../../engine/base/json.ts';
import type { Violation } from '../../engine/language/schema/validate.ts';
import type { DriveFacts } from '../../engine/run/drive/facts.ts';
import type { FailureReport } from '../../engine/run/drive/failures.ts';
import type { RequestUsage } from '../../engine/run/drive/usage.ts';
import type { TaskRef } from '../../engine/run/log/entries.ts';
import type { TaskReply } from '../../engine/views/reply/drive-task.ts';
import type { Envelope, NextAction } from '../../engine/views/reply/envelope.ts';
import type { SubmitResult } from '../../integrations/driver/ports.ts';
import { withinTime } from '../../integrations/time-limit.ts';
import { withRetry } from './retry.ts';

const JUDGING_POLL_MS = 1000;
const REPORT_MS = 2000;

/** These HTTP statuses mean that the answer was refused. Any other means that the request failed. */
const ANSWER_REFUSED = [409, 413, 422];

function replyIn(error: unknown): Envelope {
  if (error instanceof SluiceError && error.reply && ANSWER_REFUSED.includes(error.status ?? 0))
    return error.reply;
  throw error;
}

/** `pass` is given in a loop, and `round` once an approver has sent the step back. */
export type Offered = TaskRef & { pass?: number; round?: number; leaseId?: string };

export const offeredTasks = (actions: NextAction[]): Offered[] =>
  actions.flatMap(({ instruction: { tool, call_with }, revision }) => {
    const {
      command = '',
      item_index: item,
      pass,
      lease_id: leaseId,
    } = call_with as StepAnswer & { command?: string };
    return tool === 'execute_step' ? { step: command, item, pass, leaseId, round: revision?.round } : [];
  });

/** One task of a run, as the REST API shows it to a driver. */
export class RemoteTask {
  /** The reply to its latest answer. */
  reply?: Envelope;
  readonly #path: string;

  constructor(
    readonly client: SluiceClient,
    runId: string,
    readonly ref: Offered,
    readonly signal: AbortSignal,
  ) {
    this.#path = `/v1/runs/${encodeURIComponent(runId)}/steps/${encodeURIComponent(ref.step)}`;
  }

  read(): Promise<TaskReply> {
    return withRetry(
      () => this.client.request('GET', this.#path, { query: { item_index: this.ref.item } }),
      this.signal,
    );
  }

  /** `held`: the step cannot take an answer now, because a gate has paused the run, and may later. */
  async submit(
    params: JsonObject | undefined,
    facts: DriveFacts,
    mintNonce: boolean,
  ): Promise<SubmitResult | { kind: 'held' }> {
    const body = {
      params,
      item_index: this.ref.item,
      pass: this.ref.pass,
      lease_id: this.ref.leaseId,
      writer_nonce: mintNonce ? randomUUID() : undefined,
      drive: { ...facts, unreadable: params ? undefined : true },
    };
    // Giving up would have the step driven again, with its tool calls.
    const send = () => this.client.request<Envelope>('POST', this.#path, { body });
    const reply = await withRetry(send, this.signal).catch(replyIn);
    this.reply = reply;
    const {
      status,
      error_code: code = '',
      agent_action,
      error_details,
      stopped_step = this.ref.step,
    } = reply;
    if (status === 'blocked') return { kind: 'held' };
    if (status !== 'error' || stopped_step !== this.ref.step)
      return reply.deduped || agent_action === 'stop' ? { kind: 'gone' } : { kind: 'accepted' };
    if (agent_action !== 'provide_input') return { kind: 'gone' };
    // The deployment is trusted to keep to its own API.
    const errors = (error_details?.errors ?? []) as Violation[];
    return { kind: 'refused', code, message: reply.errors.join(' '), errors };
  }

  /** Polls until the step's handler has judged the answer, which can take longer than one call waits. */
  async handlersVerdict(): Promise<SubmitResult> {
    for (; ; await sleep(JUDGING_POLL_MS, undefined, { signal: this.signal })) {
      const { being_judged, handler_refusal: message } = await this.read();
      if (being_judged) continue;
      return message === undefined
        ? { kind: 'accepted' }
        : { kind: 'refused', code: 'VALIDATION_INPUT_SCHEMA', message, errors: [] };
    }
  }

  async report(failure: FailureReport): Promise<void> {
    const body = { item_index: this.ref.item, failure };
    await this.client.request<Envelope>('POST', `${this.#path}/drive-failure`, { body }).catch(replyIn);
  }

  /** The command may be on its way out, so this neither fails nor waits long. */
  async reportDropped(usage: RequestUsage[]): Promise<void> {
    if (usage.length === 0) return;
    const reported = this.report({ provider: '', error_class: 'dropped', message: '', elapsed_ms: 0, usage });
    await withinTime(REPORT_MS, undefined, () => reported.catch(() => {}));
  }
}
