import { assertShallow, fault } from '../../base/errors/workflow-error.ts';
import type { Identity } from '../../base/identity.ts';
import { canonicalJson, jsonBytes } from '../../base/json.ts';
import type { TaskRef } from '../log/entries.ts';
import type { TraceBatch, TraceEntry } from '../log/trace-entries.ts';
import type { Outcome } from '../outcome.ts';
import { attemptBytes, sizeRefusal } from '../record-size.ts';
import type { Run } from '../run.ts';
import { blockError, blockOn, preconditionTrace } from '../scheduler/blocks.ts';
import type { RunState } from '../state.ts';
import { isClaimed, passOf, pausingGate, settlementOf, stageOf } from '../state.ts';
import { assertOpen } from '../state-checks.ts';
import { statusOf } from '../status.ts';
import type { Task } from '../task.ts';
import { assertItemFits, taskKey } from '../task.ts';
import type { Attempt } from '../task-state.ts';
import { type Answer, answerTask, replyAgain } from '../tasks/agent/answer.ts';
import { assertNonce, gatherTrace } from '../tasks/agent/trace.ts';
import { startTask } from '../tasks/attempt/start.ts';
import type { Turn } from '../turn.ts';
import { decide } from '../write.ts';
import { leaseNext, leaseOver, leaseRefusal, updateLease } from './lease.ts';

export interface StepRequest extends TaskRef, Answer {
  trace?: TraceEntry[];
  nonce?: string;
  /** The pass that the answer is for. Without it, the current one. */
  pass?: number;
  leaseId?: string;
}

/** A caller asks for a task by name: it answers an agent's, or starts an auto step that the engine has not. */
export function executeStep(turn: Turn, by: Identity, request: StepRequest, buffered: TraceBatch[]): Outcome {
  const { run } = turn;
  const { leaseId, pass = passOf(run.state, request.step) } = request;
  // Or the holder of an item who leaves out its index would be told that the lease is lost.
  if (leaseId !== undefined) assertItemFits(run.task(request));
  const refused = pass === passOf(run.state, request.step) && leaseRefusal(run, request, by, leaseId);
  if (refused) return { refused };
  const lease = leaseId === undefined ? undefined : run.state.tasks.get(taskKey(request))?.lease;
  if (!lease || lease.status === 'spent') return execute(turn, by, request, buffered);

  // The next task is leased in the write that makes it ready, so that no other agent is woken for it.
  const outcome = decide(turn, () => execute(turn, by, request, buffered));
  // A pause can outlast any lease, and its holder would be offered the task over and over meanwhile.
  if (outcome.blocked && lease.id === leaseId && pausingGate(run.state))
    updateLease(turn, by, { leaseId: lease.id, seconds: 0 });
  leaseNext(turn, by, lease);
  return { ...outcome, afterWork: (later) => leaseNext(later, by, lease) };
}

function execute(turn: Turn, by: Identity, request: StepRequest, buffered: TraceBatch[]): Outcome {
  const { run } = turn;
  const { params = {} } = request;
  assertNonce(request.nonce);
  assertShallow('params', params);
  const again = replyAgain(turn, run.task(request), request);
  if (again) return again;
  const pass = passOf(run.state, request.step);
  const asked = request.pass ?? pass;
  const earlier =
    asked === pass ? settlingAttempt(run.state, request) : attemptInPass(run.state, request, asked);
  if (
    earlier &&
    request.params &&
    earlier.by.channel !== 'engine' &&
    canonicalJson(earlier.data.input.value) === canonicalJson(params)
  ) {
    const settlement = settlementOf(run.state, request.step);
    const { title } = run.task(request);
    const warnings = settlement?.status === 'failed' ? [`${title} failed: ${settlement.error.message}`] : [];
    return {
      summary: `${title} already has this answer; nothing changed.`,
      warnings,
      fields: { deduped: true },
    };
  }
  const task = run.task(request);
  assertOpen(run.state);
  const { step } = task;
  assertItemFits(task);
  if (request.drive && step.kind !== 'agent')
    throw fault('VALIDATION_INPUT_SCHEMA', `${task.title} is not an agent step: leave drive out.`);
  const blocked =
    asked === pass
      ? whyNotNow(run, task)
      : `${task.title} is in pass ${pass}, and this answer is for pass ${asked}.`;
  if (blocked) return { task, blocked };
  // The task is open again, after a review or a resume, and asks for other work than was done under that lease.
  if (request.leaseId !== undefined && run.state.tasks.get(task.key)?.lease?.status === 'spent')
    return { refused: leaseOver() };

  // What passed a check, or was mapped by the author, is not the caller's to replace.
  const callersInput =
    step.kind === 'auto' &&
    step.spec.call === undefined &&
    !step.inputMap &&
    !step.followsCheck &&
    !(step.writesWith({ value: params }) && step.conditions.length > 0)
      ? params
      : undefined;
  const standing = run.scheduler.blocked.get(step);
  if (standing?.refused_by === 'choice' || standing?.refused_by === 'record_size')
    return { task, blocked: standing.refusal };
  const block = blockOn(run, step, callersInput);
  if (block?.refused_by === 'precondition') return { task, blocked: block.refusal };
  const oversized =
    callersInput &&
    sizeRefusal(
      run,
      'params',
      jsonBytes(callersInput),
      2,
      attemptBytes({ preconditions: preconditionTrace(run, task) }),
    );
  const refused = oversized ?? (block && blockError(block, callersInput !== undefined));
  if (refused) return { task, refused };

  let outcome: Outcome = { summary: `${task.title} was started.` };
  if (step.kind === 'auto') startTask(turn, task, by, callersInput);
  else
    outcome = answerTask(turn, task, request, gatherTrace(step, buffered, request.trace, request.nonce), by);

  return { ...outcome, task };
}

/** The attempt that settled a task or brought it to its gate. The same input again means that a reply was lost. */
function settlingAttempt(state: RunState, ref: TaskRef): Attempt | undefined {
  const current = stageOf(state, taskKey(ref));
  const stage = current.name === 'resting' ? current.settled : current;
  if (stage.name === 'at_gate') return stage.claim.attempt;
  if (stage.name !== 'settled') return undefined;
  // A step that was skipped at its gate had taken its answer.
  const gate =
    stage.settlement.status === 'skipped' && 'gate_id' in stage.settlement.detail
      ? state.gates.get(stage.settlement.detail.gate_id)
      : undefined;
  return gate?.opened.data.step === ref.step ? gate.attempt : stage.settlement.attempt;
}

function attemptInPass({ evidence }: RunState, ref: TaskRef, pass: number): Attempt | undefined {
  const attempts = evidence.flatMap((item) => (item.kind === 'attempt' ? item.attempt : []));
  return attempts.findLast(({ data }) => data.pass === pass && taskKey(data) === taskKey(ref));
}

function whyNotNow(run: Run, task: Task): string | undefined {
  const { state, scheduler } = run;
  const { step, title } = task;
  const settlement = settlementOf(state, step.name) ?? settlementOf(state, task.key);
  if (settlement) return `${title} is already settled (${settlement.status}), and cannot be done again.`;
  if (isClaimed(state, task.key) || stageOf(state, step.name).name === 'resting')
    return `${title} is already in progress. ${statusOf(run, task).reason ?? ''}`.trim();
  if (step.kind === 'guard' || step.kind === 'finalizer')
    return `${title} is a ${step.kind}: the engine runs it, and it cannot be called.`;
  scheduler.judge(step);
  const obstacle = scheduler.obstacle(task);
  if (obstacle) return `${title} ${obstacle}.`;
  const isEngines = step.queue === 'holder' && !isClaimed(state, step.name) && !scheduler.blocked.has(step);
  return isEngines ? `${title} is for the engine to start: call advance_run.` : undefined;
}
