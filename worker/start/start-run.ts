import type { Env } from '../../durable-objects/base/env.ts';
import { deployedCode } from '../../durable-objects/project-code.ts';
import type { RunResponse } from '../../durable-objects/run/api.ts';
import { askRun } from '../../durable-objects/run/client.ts';
import { copyOf } from '../../durable-objects/run/storage/definition-copy.ts';
import { askKeys, keyHolder, newKeyedId } from '../../durable-objects/stores/run-keys/client.ts';
import { type Doubt, rethrowWith } from '../../engine/base/errors/lost-reply.ts';
import { fault, type WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import type { Caller } from '../../engine/base/identity.ts';
import type { JsonObject } from '../../engine/base/json.ts';
import { checkedTraceparent } from '../../engine/base/traceparent.ts';
import { assertDrivable } from '../../engine/definition/driver/settings.ts';
import { mayDrive } from '../../engine/definition/manifest/driver.ts';
import type { Workflow } from '../../engine/definition/workflow/workflow.ts';
import { isEnded, type Phase } from '../../engine/run/log/seal.ts';
import { refusal } from '../../engine/views/reply/envelope.ts';
import { isEnvelope } from '../operations/failure.ts';

export const LIVE_POLICIES = ['use_existing', 'fail'] as const;
export const TERMINAL_POLICIES = ['reuse', 'reject', 'rerun_if_failed', 'rerun'] as const;

/** What every run of one call shares. */
export interface StartOptions {
  caller: Caller;
  command: string;
  workflow: Workflow;
  onLiveMatch?: (typeof LIVE_POLICIES)[number];
  onTerminalMatch?: (typeof TERMINAL_POLICIES)[number];
  parentRunId?: string;
  /** The caller's span, as it was sent. */
  traceparent?: unknown;
  /** A run that is older than this, open or ended, no longer counts as a match for its key. No limit by default. */
  keyLastsMs?: number;
  /** Whether to wait for the auto steps that the start sets off. */
  wait: boolean;
  /** Hands the agent steps to the hosted driver, if there is one. */
  drive?: boolean;
  /** Puts the agent steps in the queue. By default it depends on the caller's roles. */
  handOff?: boolean;
}

export interface StartItem {
  /** Already checked, with defaults applied. */
  params: JsonObject;
  /** A secret was taken out of the params. */
  redacted?: true;
  key?: string;
  /** For a start with no key. A new one by default. */
  runId?: string;
  /** Kept in the record. */
  warnings?: string[];
}

export type Started = RunResponse & { terminalReason?: string };

const hasLapsed = (createdAt: string | undefined, { keyLastsMs = Infinity }: StartOptions) =>
  createdAt !== undefined && Date.now() >= Date.parse(createdAt) + keyLastsMs;

/** What the policies make of the run that already holds the key. */
function judge(runId: string, phase: Phase, options: StartOptions): 'reuse' | 'rerun' | WorkflowError {
  const { onLiveMatch = 'use_existing', onTerminalMatch = 'reuse' } = options;
  const message = `The idempotency key is held by run ${runId}, which is ${phase}.`;
  const details = { run_id: runId, run_phase: phase };
  if (!isEnded(phase))
    return onLiveMatch === 'fail' ? fault('STATE_RUN_ALREADY_ACTIVE', message, { details }) : 'reuse';
  if (onTerminalMatch === 'reject') return fault('STATE_IDEMPOTENCY_KEY_USED', message, { details });
  if (onTerminalMatch === 'rerun_if_failed') return phase === 'completed' ? 'reuse' : 'rerun';
  return onTerminalMatch;
}

/** A repeat of the start would make a second run, unless its key leads back to the first. */
function doubtOf(
  runId: string,
  key: string | undefined,
  { onTerminalMatch }: StartOptions,
): Doubt | undefined {
  if (key === undefined) return { effect: `Run ${runId} may have started.`, details: { run_id: runId } };
  return onTerminalMatch?.startsWith('rerun') ? { effect: 'A run may have started for the key.' } : undefined;
}

/** Starts a run, or finds the one that its key already stands for. Every request for a run comes here. */
export async function startRun(
  env: Env,
  options: StartOptions,
  { params, redacted, key, warnings, runId: chosenId }: StartItem,
): Promise<Started> {
  const { caller, command, workflow, parentRunId, wait } = options;
  const driver = options.drive && deployedCode(env).driver;
  const drive = driver && !mayDrive(driver, workflow.definition) ? undefined : options.drive;
  if (driver && drive) assertDrivable(driver, workflow.definition);
  const callId = crypto.randomUUID();
  const start = (runId: string, rerunOf?: string) =>
    askRun(
      env,
      'start',
      { runId, caller, command },
      {
        definitionHash: workflow.hash,
        definitionCopy: copyOf(workflow),
        callId,
        traceparent: checkedTraceparent(options.traceparent),
        params,
        redacted,
        idempotencyKey: key,
        parentRunId,
        rerunOf,
        warnings,
        wait,
        drive,
        handOff: options.handOff,
      },
    ).catch(rethrowWith(doubtOf(runId, key, options)));
  if (key === undefined) return start(chosenId ?? crypto.randomUUID());

  const { id } = workflow.definition;
  // If several callers rerun at once, one of them moves the key. The others loop, and check its new holder.
  for (let holder = await keyHolder(env, id, key); ; ) {
    const { runId, rerunOf } = holder;
    const started = await start(runId, rerunOf ?? undefined);
    const { deduped, run_phase: phase } = started.reply;
    if (!deduped || !phase) return started;

    let successor: string | undefined = newKeyedId();
    if (!hasLapsed(started.createdAt, options)) {
      const verdict = judge(runId, phase, options);
      if (verdict === 'reuse') return started;
      if (verdict !== 'rerun') return { reply: refusal(command, verdict) };
      const { reply } = await askRun(env, 'supersede', { runId, caller, command }, { proposedId: successor });
      if (isEnvelope(reply) && reply.error_code !== 'STATE_RUN_NOT_FOUND') return { reply };
      successor = isEnvelope(reply) ? undefined : reply.successor;
    }
    // No successor means that the run was resumed or purged meanwhile, so the key's holder is looked up again.
    holder = await (successor === undefined
      ? keyHolder(env, id, key)
      : askKeys(env, id, key, (keys, hash) => keys.supersede(hash, runId, successor)));
  }
}

/** The run that the key stands for, if there is one. It starts nothing. */
export async function findKeyedRun(
  env: Env,
  options: StartOptions,
  key: string,
): Promise<{ runId: string; phase: Phase } | undefined> {
  const { caller, command, workflow } = options;
  const { runId } = await keyHolder(env, workflow.definition.id, key);
  const { reply } = await askRun(env, 'state', { runId, caller, command }, {});
  if (!('created_at' in reply) || hasLapsed(reply.created_at, options)) return undefined;
  return { runId, phase: reply.run_phase };
}
