import { actionAfterStepFailure } from '../../base/errors/agent-action.ts';
import { mayRead } from '../../base/identity.ts';
import { jsonBytes, unlessEmpty } from '../../base/json.ts';
import { timeOf } from '../../base/time.ts';
import { clip, quote } from '../../base/wording.ts';
import type { Outcome } from '../../run/outcome.ts';
import type { Run } from '../../run/run.ts';
import { blockError } from '../../run/scheduler/blocks.ts';
import type { RunState } from '../../run/state.ts';
import { openGates, phaseOf } from '../../run/state.ts';
import type { Gate } from '../../run/task-state.ts';
import { expiryOf } from '../../run/task-state.ts';
import { usesQueue } from '../../run/tasks/lease/waiting.ts';
import type { Turn } from '../../run/turn.ts';
import { boundedWarnings, REPLY_BUDGET, takeWithin } from './budget.ts';
import { type Envelope, emptyFields, errorFields } from './envelope.ts';
import { type Audience, gateOffer } from './gate-offer.ts';
import { HANDED_OFF, leaseOffer } from './lease-offer.ts';
import { type Offer, offer } from './next-actions.ts';
import { type Progress, progressOf } from './progress.ts';
import { situation } from './situation.ts';

export interface CallReport {
  command: string;
  /** The tool, when `command` is a step's name. */
  tool?: string;
  outcome: Outcome;
  /** The call's own turn, then those of the work it waited for. */
  turns: readonly Turn[];
}

const MOST_THAT_FIT = 50;

type CallResultFields = Partial<Envelope> & { summary?: string; atGate?: Gate };

/** The envelope for a call to a run: what became of the call, what followed from it, and what comes next. */
export function runReply(run: Run, report: CallReport, audience: Audience): Envelope {
  const { command, outcome, turns } = report;
  const progress = progressOf(run, turns);
  const { summary, atGate, ...result } = resultOf(run, report, progress);
  const isReported = (step: string) => step === result.stopped_step && result.status === 'error';
  const named = outcome.task?.step.name ?? outcome.answeredGateOf;
  const allChained = progress.chained.filter(({ step }) => step !== named && !isReported(step));
  const chained = takeWithin(allChained, REPLY_BUDGET.chainedSteps);
  // The last guard is the one that can have ended the run.
  const guards = takeWithin(progress.guards.toReversed(), REPLY_BUDGET.guards).reverse();
  const warnings = [
    ...(chained.length < allChained.length
      ? [`chained_auto_steps has the first ${chained.length} of ${allChained.length}.`]
      : []),
    ...(guards.length < progress.guards.length
      ? [`guards has the last ${guards.length} of ${progress.guards.length}.`]
      : []),
    ...expiryWarnings(run, report),
    ...(outcome.warnings ?? []),
    ...progress.warnings,
    ...progress.failures.flatMap(({ error, ...ref }) =>
      isReported(ref.step)
        ? []
        : `${run.task(ref).title} failed (${error.code}): ${clip(error.message, 500)}`,
    ),
  ];
  const spent = jsonBytes([
    chained,
    guards,
    boundedWarnings(warnings),
    result.errors,
    result.error_details,
    result.blocked_reason,
  ]);
  const next = whatNext(run, audience, REPLY_BUDGET.whole - spent, atGate);
  const envelope: Envelope = {
    command,
    run_id: run.state.id,
    run_version: run.state.version,
    status: 'ok',
    run_phase: phaseOf(run.state),
    context_hint: [summary, next.hint].filter(Boolean).join(' '),
    next_actions: next.actions,
    warnings: boundedWarnings([...warnings, ...next.warnings]),
    errors: [],
    chained_auto_steps: unlessEmpty(chained),
    guards: unlessEmpty(guards),
    ended_by: progress.endedBy,
    settled_by_default: progress.defaulted.length > 0 || undefined,
    defaulted_steps: unlessEmpty([...new Set(progress.defaulted)]),
    ...result,
    ...(atGate && gateOffer(run, atGate, audience, next.offered)),
    lease: next.lease,
    ...outcome.fields,
    ...outcome.fieldsAfterWork?.(),
  };
  return mayRead(audience.caller) ? envelope : receipt(envelope, outcome);
}

interface Next extends Pick<Offer, 'actions' | 'warnings'>, Pick<Envelope, 'lease'> {
  hint: string;
  /** Absent if the caller is not following this run. */
  offered?: Offer;
}

function whatNext(run: Run, audience: Audience, bytes: number, shown?: Gate): Next {
  const { leaseId, handsOff } = audience;
  if (leaseId !== undefined) return leaseOffer(run, leaseId, audience);
  if (handsOff && usesQueue(run) && !run.state.ending) return HANDED_OFF;
  const offered = offer(run, audience.now, Math.min(bytes, roomForOffer(run)));
  const { actions, warnings } = offered;
  return { hint: situation(run, offered, audience.origin, shown), actions, warnings, offered };
}

/** If too many tasks are due to list them all, a few examples are listed, to keep the reply short. */
function roomForOffer(run: Run): number {
  const due = takeWithin(run.scheduler.due('agent'), MOST_THAT_FIT + 1, () => 1);
  return due.length > MOST_THAT_FIT ? REPLY_BUDGET.sampleOfActions : Infinity;
}

/** For a caller that may start runs and send events, but not read them: only what became of its own call. */
function receipt(
  { command, run_id, run_version, run_phase, deduped, discarded, late, rerun_of }: Envelope,
  { refused, summary, fields }: Outcome,
): Envelope {
  const context_hint = refused?.message ?? summary ?? '';
  return {
    command,
    run_id,
    run_version,
    run_phase,
    status: 'ok',
    context_hint,
    ...emptyFields(),
    deduped,
    discarded,
    late,
    rerun_of,
    summary: fields?.summary,
    ...(refused && errorFields(refused)),
  };
}

/** In order of priority: the call or its step failed, a gate is open, a later step failed, or all is well. */
function resultOf(run: Run, { outcome, turns }: CallReport, { failures }: Progress): CallResultFields {
  const { task, blocked, summary, lookOnly } = outcome;
  const step = task?.step.name;
  const refusals = turns.flatMap(({ refusedAnswer }) => refusedAnswer ?? []);
  const refusal = refusals.find((refusal) => outcome.awaitsAllWork || refusal.task.key === task?.key);
  if (refusal) {
    const summary = `The answer was refused, and ${refusal.task} is still open: correct what errors names and send it again.`;
    return { ...errorFields(refusal.error), stopped_step: refusal.task.step.name, summary };
  }
  if (outcome.refused)
    return {
      ...errorFields(outcome.refused),
      stopped_step: step,
      summary: clip(outcome.refused.message, 600),
    };
  if (blocked !== undefined) {
    const suggestion = `${blocked} See context_hint and next_actions for what can be done now.`;
    const eligible = takeWithin(
      run.scheduler.due('agent'),
      REPLY_BUDGET.stepNames,
      ({ key }) => key.length + 3,
    );
    const blocked_reason = {
      eligible_steps: [...new Set(eligible.map(({ step }) => step.name))],
      suggestion,
    };
    return {
      status: 'blocked',
      agent_action: 'resolve_precondition',
      blocked_reason,
      stopped_step: step,
      summary: blocked,
    };
  }

  const unintended = failures.filter((failure) => !(outcome.intendsFailure && failure.step === step));
  const own = unintended.find((failure) => failure.step === step && failure.item === task?.item);
  const atGate = gateToShow(run.state, turns);
  if (!own && atGate && !lookOnly) return { atGate, summary };
  const failure = own ?? unintended.find(({ item }) => item === undefined);
  if (!failure) return (outcome.awaitsAllWork && missingCode(run)) || { summary };
  const agentAction = actionAfterStepFailure(failure.error.agentAction, run.state.ending !== undefined);
  const failed = `${run.task(failure).title} failed.`;
  return {
    ...errorFields({ ...failure.error, agentAction }),
    stopped_step: failure.step,
    summary: own ? failed : `${summary ?? ''} ${failed}`.trim(),
  };
}

/** The gate that the call opened, or else the oldest. */
function gateToShow(state: RunState, turns: readonly Turn[]): Gate | undefined {
  const gates = openGates(state);
  return gates.find(({ opened }) => turns.some(({ entries }) => entries.includes(opened))) ?? gates[0];
}

/** `advance_run` reports an error if a step's handler or adapter is still missing. */
function missingCode({ scheduler }: Run): CallResultFields | undefined {
  for (const [{ name }, block] of scheduler.blocked) {
    if (block.refused_by === 'capability') return { ...errorFields(blockError(block)), stopped_step: name };
  }
  return undefined;
}

/** Says so when a call, and not the alarm, carried out a gate's expiry. */
export function expiryWarnings(
  { state }: Run,
  { command, tool = command, turns: [own] }: Omit<CallReport, 'outcome'>,
): string[] {
  const expired = own?.entries.find((entry) => entry.type === 'gate_expired');
  const gate = expired && [...state.gates.values()].find(({ closed }) => closed === expired);
  if (!gate) return [];
  const { step, choice } = expired.data;
  const result = choice === undefined ? 'the run was aborted' : `it took the default ${quote(choice)}`;
  const lateMs = timeOf(expired) - expiryOf(gate);
  return [
    `The gate ${quote(gate.opened.data.gate_id)} of step ${quote(step)} expired ${lateMs} ms before this call, so ${result} (enacted_via: ${tool}).`,
  ];
}
