import { isDoctorId } from '../../base/doctor-id.ts';
import type { Entry } from '../../run/log/entries.ts';
import { ARM_PHASES, type Arm, type Phase } from '../../run/log/seal.ts';
import type { Run } from '../../run/run.ts';
import { isOpen, phaseOf, type RunState, stageOf } from '../../run/state.ts';
import { statusOf } from '../../run/status.ts';
import type { Gate } from '../../run/task-state.ts';
import type { Turn } from '../../run/turn.ts';
import type { Finding } from '../health.ts';

type StuckFinding = Pick<Finding, 'kind' | 'reason' | 'step' | 'item_index'>;

interface NoticeBase {
  /** Unique within its run, and the same however often it is sent. */
  id: string;
  at: string;
  run_phase: Phase;
}

export interface GateNotice extends NoticeBase {
  type:
    | 'gate.opened'
    | 'gate.reminder'
    | 'gate.overdue'
    | 'gate.escalated'
    | 'gate.reassigned'
    | 'gate.voted'
    | 'gate.resolved';
  gate_id: string;
  /** How many reminders had been sent. Absent on a notifier's own reminder, which the gate's do not replace. */
  reminders_sent?: number;
  /** For a vote that changed the values: which of the gate's corrections it made. */
  correction?: number;
  /** The one person whom it is for, if a notifier tells people apart. */
  to?: string;
}

/** Something that people are to be told. It is stored until sent, so it names its gate and holds none of its text. */
export type Notice =
  | GateNotice
  | (NoticeBase & { type: 'run.stuck'; finding: StuckFinding })
  | (NoticeBase & { type: 'run.ended'; arm: Arm; reason?: string });

export const isAboutGate = (notice: Notice): notice is GateNotice => 'gate_id' in notice;

export function gateOf({ gates }: RunState, { gate_id }: GateNotice): Gate {
  const gate = gates.get(gate_id);
  if (!gate) throw new Error(`The run has no gate ${gate_id}.`);
  return gate;
}

/** Whether a notice is out of date: its gate has closed, or it is a reminder and a later one is due. */
export function isOvertaken(state: RunState, notice: Notice): boolean {
  if (!isAboutGate(notice) || notice.type === 'gate.opened' || notice.type === 'gate.resolved') return false;
  const gate = gateOf(state, notice);
  const outdated =
    notice.type === 'gate.reminder' && (notice.reminders_sent ?? Infinity) < gate.remindersSent;
  return outdated || !isOpen(gate);
}

/** The notices that one turn's entries cause. Nobody is told of the run that checks a deployment. */
export const noticesOf = ({ run, entries }: Turn): Notice[] =>
  isDoctorId(run.workflow.definition.id) ? [] : entries.flatMap((entry) => noticeOf(run, entry) ?? []);

function noticeOf(run: Run, entry: Entry): Notice | undefined {
  const { state } = run;
  switch (entry.type) {
    case 'gate_opened':
      return gateNotice('gate.opened', state, entry, entry.data.gate_id);
    case 'gate_reminded':
      return gateNotice('gate.reminder', state, entry, entry.data.gate_id);
    case 'gate_escalated':
      return gateNotice('gate.escalated', state, entry, entry.data.gate_id);
    case 'gate_reassigned':
      return gateNotice('gate.reassigned', state, entry, entry.data.gate_id);
    case 'gate_voted': {
      const notice = gateNotice('gate.voted', state, entry, entry.data.gate_id);
      return notice && entry.data.values
        ? { ...notice, correction: gateOf(state, notice).corrections.length - 1 }
        : notice;
    }
    case 'gate_overdue':
      return gateNotice('gate.overdue', state, entry, entry.data.gate_id);
    case 'gate_answered':
    case 'gate_expired':
    case 'gate_cancelled':
      return gateNotice('gate.resolved', state, entry, entry.data.gate_id);
    case 'step_skipped':
      return entry.data.detail.kind === 'gate_cancelled_by_abort'
        ? gateNotice('gate.resolved', state, entry, entry.data.detail.gate_id)
        : undefined;
    case 'step_blocked':
    case 'attempt_cut_off': {
      const finding = findingFrom(run, entry);
      return finding && { ...noticeBase(state, entry), type: 'run.stuck', finding };
    }
    case 'run_ended': {
      const { arm, reason, aborted_at } = entry.data;
      return {
        ...noticeBase(state, entry),
        type: 'run.ended',
        run_phase: ARM_PHASES[arm],
        arm,
        reason: reason ?? aborted_at?.abort_message,
      };
    }
    default:
      return undefined;
  }
}

const noticeBase = (state: RunState, { seq, at }: Entry): NoticeBase => ({
  id: String(seq),
  at,
  run_phase: phaseOf(state),
});

/** The finding that an entry caused, unless a later entry of the same turn resolved it. */
function findingFrom(
  run: Run,
  { type, data }: Entry<'step_blocked' | 'attempt_cut_off'>,
): StuckFinding | undefined {
  // An upgrade can drop the step.
  if (!run.workflow.steps.has(data.step)) return undefined;
  const task = run.task(data);
  const { status, reason = '' } = statusOf(run, task);
  const about = { step: data.step, item_index: task.item };
  if (type === 'attempt_cut_off')
    return stageOf(run.state, task.key).name === 'cut_off'
      ? { kind: 'stale_claim', ...about, reason: `${task.title}: ${reason}` }
      : undefined;
  return status === 'blocked'
    ? { kind: data.block.refused_by === 'capability' ? 'capability_block' : 'step_blocked', ...about, reason }
    : undefined;
}

function gateNotice(
  type: GateNotice['type'],
  state: RunState,
  entry: Entry,
  gateId = '',
): GateNotice | undefined {
  const gate = state.gates.get(gateId);
  if (!gate) return undefined;
  const { opened, remindersSent } = gate;
  return { ...noticeBase(state, entry), type, gate_id: opened.data.gate_id, reminders_sent: remindersSent };
}
