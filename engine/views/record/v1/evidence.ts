import type { Identity } from '../../../base/identity.ts';
import { definedOnly, type Json, type JsonObject } from '../../../base/json.ts';
import { EMPTY, type Payload, payload } from '../../../base/payload.ts';
import { timeOf } from '../../../base/time.ts';
import { quoteList } from '../../../base/wording.ts';
import type { StructuredOutputFacts, ToolCallRecord } from '../../../run/drive/facts.ts';
import type { CacheFacts } from '../../../run/drive/usage.ts';
import type { AttemptPlan, TokenProof } from '../../../run/log/entries.ts';
import type { StoredTraceEntry, TraceSummary } from '../../../run/log/trace-entries.ts';
import type { Evidence } from '../../../run/state.ts';
import { endingFields } from './fields.ts';

export interface V1Evidence {
  step_id: string;
  item_index?: number;
  /** On a step with `gate.revise`. */
  round?: number;
  kind?: 'gate_response' | 'late_result' | 'resume';
  status: 'success' | 'error' | 'skipped';
  started_at: string;
  completed_at: string;
  duration_ms: number;
  input_summary: JsonObject;
  output_summary: Json;
  evidence_hash: string;
  attempt?: number;
  resolved_params?: JsonObject;
  output_source?: AttemptPlan['output_source'];
  error?: string;
  warn?: string;
  diagnostics?: {
    input_token_estimate: number;
    precondition_trace: NonNullable<AttemptPlan['preconditions']>;
    validation_rejections?: number;
    settled_by_default?: true;
    structured_output?: StructuredOutputFacts;
    cache?: CacheFacts;
  };
  agent_profile?: string;
  agent_profile_hash?: string;
  tool_calls?: ToolCallRecord[];
  trace?: StoredTraceEntry[];
  trace_digest?: string;
  trace_summary?: TraceSummary;
  effective_timeout_seconds?: number;
  clipped_to_ms?: number;
  exhausted_by?: 'attempts' | 'total_timeout';
  driven_by?: Identity;
  gate_message?: string;
  responded_by?: string;
  answered_by?: Identity;
  claim_proof?: { proof: TokenProof };
  resolution?: 'expired_default' | 'expired_abort';
}

type Of<Kind extends Evidence['kind']> = Extract<Evidence, { kind: Kind }>;

const CUT_OFF = 'The attempt was cut off by a restart before its result was recorded.';

const BY_EXTERNAL_AGENT = { requested: true, sent: false, downgrade_reason: 'external_agent' } as const;

export const span = (
  step_id: string,
  start: { at: string },
  end: { at: string },
  input_summary: JsonObject,
  output: Payload,
) => ({
  step_id,
  started_at: start.at,
  completed_at: end.at,
  duration_ms: timeOf(end) - timeOf(start),
  input_summary,
  output_summary: output.value,
  evidence_hash: output.hash,
});

const attemptStatus = ({ ended }: Of<'attempt'>) =>
  ended.type === 'attempt_ended' ? ended.data.status : 'error';

export function v1Evidence(
  evidence: Of<'attempt' | 'gate' | 'guard' | 'late_result' | 'reclaim' | 'resume'>,
): V1Evidence {
  const { step } = evidence;
  switch (evidence.kind) {
    case 'attempt':
      return attemptEntry(evidence);
    case 'gate':
      return gateEntry(evidence);
    case 'guard': {
      const { decided } = evidence;
      const { outcome, output, error } = decided.data;
      const status = ({ pass: 'success', abort: 'skipped', resolution_error: 'error' } as const)[outcome];
      return { ...span(step, decided, decided, {}, output), status, error };
    }
    case 'late_result': {
      const { attempt, noted } = evidence;
      const error = `STATE_CLAIM_LOST: the attempt ${noted.data.succeeded ? 'succeeded' : 'failed'} after its claim was taken away, and its result was not used.`;
      return {
        ...span(step, attempt, noted, {}, EMPTY),
        item_index: noted.data.item,
        kind: 'late_result',
        status: 'skipped',
        error,
        driven_by: attempt.by,
      };
    }
    case 'reclaim': {
      const { reclaimed } = evidence;
      const { state, deadline } = reclaimed.data;
      const output = payload({ reclaimed: true, claim_state: state, deadline });
      return {
        ...span(step, reclaimed, reclaimed, {}, output),
        item_index: reclaimed.data.item,
        status: 'skipped',
        driven_by: reclaimed.by,
      };
    }
    case 'resume': {
      const { resumed, earlier } = evidence;
      const output = payload(definedOnly(endingFields(earlier)));
      return {
        ...span(step, resumed, resumed, definedOnly(resumed.data), output),
        kind: 'resume',
        status: 'success',
        driven_by: resumed.by,
      };
    }
  }
}

function attemptEntry(evidence: Of<'attempt'>): V1Evidence {
  const { step, attempt, ended, output } = evidence;
  const { input, dropped_keys, answer, trace, ...plan } = attempt.data;
  const end = ended.type === 'attempt_ended' ? ended.data : undefined;
  const inputValue = input.value;
  const dropped = dropped_keys?.length
    ? `input_map found no value for ${quoteList(dropped_keys, 50)}.`
    : undefined;
  return {
    ...span(step, attempt, ended, inputValue, output),
    status: attemptStatus(evidence),
    item_index: plan.item,
    round: answer?.round,
    attempt: plan.attempt,
    resolved_params: dropped_keys && inputValue,
    output_source: plan.output_source,
    error: end ? end.error : CUT_OFF,
    warn: [end?.warn, dropped].filter(Boolean).join(' ') || undefined,
    diagnostics: {
      input_token_estimate: Math.ceil(JSON.stringify(inputValue).length / 4),
      precondition_trace: plan.preconditions ?? [],
      validation_rejections: answer?.rejections || undefined,
      settled_by_default: end?.defaulted,
      structured_output: answer?.strict && (answer.structured_output ?? BY_EXTERNAL_AGENT),
      cache: plan.cache?.value,
    },
    agent_profile: answer?.profile?.name,
    agent_profile_hash: answer?.profile?.hash,
    tool_calls: plan.tool_calls?.value,
    trace: trace?.value,
    trace_digest: trace?.hash,
    trace_summary: plan.trace_summary,
    effective_timeout_seconds: plan.timeout_seconds,
    clipped_to_ms: plan.clipped_to_ms,
    exhausted_by: end?.exhausted_by,
    driven_by: attempt.by,
  };
}

function gateEntry({ step, gate, closed, output }: Of<'gate'>): V1Evidence {
  const { choice } = closed.data;
  const comment = closed.type === 'gate_answered' ? closed.data.comment : undefined;
  const entry = {
    ...span(step, gate.opened, closed, definedOnly({ choice, comment }), output),
    kind: 'gate_response' as const,
    gate_message: gate.opened.data.message?.value,
  };
  if (closed.type === 'gate_answered') {
    const { responded_by, claim_proof } = closed.data;
    return {
      ...entry,
      status: 'success',
      responded_by,
      answered_by: closed.by,
      claim_proof: { proof: claim_proof },
    };
  }
  const aborted = choice === undefined;
  return {
    ...entry,
    status: aborted ? 'skipped' : 'success',
    responded_by: 'timeout',
    resolution: aborted ? 'expired_abort' : 'expired_default',
  };
}
