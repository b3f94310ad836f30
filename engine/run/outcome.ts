import type { WorkflowError } from '../base/errors/workflow-error.ts';
import type { Identity } from '../base/identity.ts';
import type { JsonObject } from '../base/json.ts';
import type { Phase } from './log/seal.ts';
import type { FinalizerStatus } from './state.ts';
import type { Task } from './task.ts';
import type { Turn } from './turn.ts';

/** What a decision made of a call. The rest of the reply comes from the entries and the state they lead to. */
export interface Outcome {
  /** The first sentence of the reply's hint. */
  summary?: string;
  /** What the call was about. */
  task?: Task;
  /** The step whose gate the call was about. */
  answeredGateOf?: string;
  refused?: WorkflowError;
  /** Why the step that was asked for cannot be done now. */
  blocked?: string;
  /** The call only found the run, so an open gate is described but not put to the caller. */
  lookOnly?: true;
  /** The call asks after all the engine's work, and not only what it set off. */
  awaitsAllWork?: true;
  /** The call asked for its step to fail, so that failure is not an error of the call. */
  intendsFailure?: boolean;
  /** A last decision, once the work that the call waits for has ended. */
  afterWork?(turn: Turn): void;
  warnings?: string[];
  /** Fields of the reply that only this kind of call has. They win over those worked out for every call. */
  fields?: OutcomeFields;
  /** Fields that are read once the work that the call waits for has ended. */
  fieldsAfterWork?(): OutcomeFields;
}

/** `run_phase` and the other fields say what the call would do. */
export interface DryRunReply extends OutcomeFields {
  run_id: string;
  dry_run: true;
  run_phase: Phase;
  warnings: string[];
}

/** A task in progress, or a call of unknown outcome, as `reclaim` lists it. */
export interface ListedClaim {
  step: string;
  item_index?: number;
  state: 'healthy' | 'claim_stale' | 'effect_unknown' | 'compensation_failed';
  deadline: string | null;
}

/** What a drain carries out: a step's compensation, a finalizer, or without a `rank` the expiry of a step's gate. */
export interface Duty {
  step: string;
  compensation?: true;
  rank?: number;
  state: 'runnable' | 'leased' | 'overdue' | 'expired' | FinalizerStatus;
}

export type ClaimProof = {
  proof: 'matched' | 'absent' | 'mismatch' | 'spent';
  cause?: 'answered' | 'expired';
};

export interface OutcomeFields {
  command?: string;
  /** What the call did, as a sentence for a person. */
  summary?: string;
  claims?: ListedClaim[];
  duties?: Duty[];
  data?: JsonObject;
  deduped?: boolean;
  /** The event is not known to be a repeat, but no step could ever take it, so it was not stored. */
  discarded?: true;
  /** The event was stored, but its steps had already failed or been skipped. */
  late?: true;
  rerun_of?: string;
  answer_recorded?: false;
  gate_claim?: ClaimProof & { opened_by: Identity };
  continued_by?: Identity;
  adopted_own?: number;
  adopted_anonymous?: number;
  preserved_foreign?: number;
}
