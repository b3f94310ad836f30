export const AGENT_ACTIONS = {
  provide_input: 'Correct the value that the error names, then repeat the call.',
  resolve_precondition: 'Other work comes first. Follow next_actions, or call get_run_state.',
  wait_and_proceed: 'Wait retry_after seconds, then repeat the call.',
  wait_for_human: 'The run needs a person. Tell the user what is asked of them, and wait.',
  report_to_user: 'You cannot put this right. Tell the user what happened.',
  stop: 'Make no more calls for this run.',
} as const;

export type AgentAction = keyof typeof AGENT_ACTIONS;
export type ErrorCategory = 'NETWORK' | 'SERVICE' | 'STATE' | 'VALIDATION' | 'ENGINE' | 'RESOURCE';

export interface ErrorTraits {
  category: ErrorCategory;
  agentAction: AgentAction;
  retryable: boolean;
  /** Absent for a code that Sluice never raises itself; handlers and adapters may. */
  meaning?: string;
}

const RETRYABLE = true;
const FINAL = false;

const traitsIn =
  (category: ErrorCategory) =>
  (agentAction: AgentAction, retryable: boolean, meaning?: string): ErrorTraits => ({
    category,
    agentAction,
    retryable,
    meaning,
  });

const network = traitsIn('NETWORK');
const service = traitsIn('SERVICE');
const state = traitsIn('STATE');
const validation = traitsIn('VALIDATION');
const engine = traitsIn('ENGINE');
const resource = traitsIn('RESOURCE');

// biome-ignore format: a table, one code a line
export const ERRORS = {
  NETWORK_UNREACHABLE: network('wait_for_human', RETRYABLE, 'A request could not be sent.'),
  NETWORK_TIMEOUT: network('wait_for_human', RETRYABLE, 'A request got no answer in time.'),
  NETWORK_DNS_FAILED: network('wait_for_human', RETRYABLE),
  NETWORK_CONNECTION_RESET: network('wait_for_human', RETRYABLE),

  SERVICE_HTTP_4XX: service('stop', FINAL, 'A service refused the request with a 4xx status other than 401, 404 and 429.'),
  SERVICE_HTTP_5XX: service('report_to_user', RETRYABLE, 'A service failed with a 5xx status.'),
  SERVICE_RATE_LIMITED: service('wait_and_proceed', RETRYABLE, 'A service asked for a pause; `retry_after` gives the seconds.'),
  SERVICE_AUTH_FAILED: service('stop', FINAL, 'A service did not accept the credentials.'),
  SERVICE_NOT_FOUND: service('provide_input', FINAL, 'A service does not have the thing asked for.'),
  SERVICE_RESPONSE_INVALID: service('report_to_user', FINAL, 'What a service sent back is unreadable or incomplete.'),
  SERVICE_UNEXPECTED_REDIRECT: service('stop', FINAL, 'A service redirected a request that is not safe to follow.'),

  STATE_BLOCKED: state('report_to_user', FINAL, 'The gate named is not open, or another choice already stands.'),
  STATE_RUN_NOT_FOUND: state('report_to_user', FINAL, 'The run id is unknown to this caller.'),
  STATE_WORKFLOW_NOT_FOUND: state('report_to_user', FINAL, 'The workflow id is unknown to this caller.'),
  STATE_WORKFLOW_UNREADABLE: state('stop', FINAL, 'The registry could not give a stored workflow.'),
  STATE_RUN_TERMINAL: state('report_to_user', FINAL, 'The call only works on a run that is still open.'),
  STATE_SNAPSHOT_MISMATCH: state('report_to_user', RETRYABLE, "`If-Match` is not the run's current version."),
  STATE_RUN_BUSY: state('report_to_user', RETRYABLE, 'The run is overloaded, or has work in flight that the call may not disturb.'),
  STATE_TRANSITION_DENIED: state('report_to_user', FINAL, 'The run or step is not in a state that allows this change.'),
  STATE_RUN_RESURRECTED: state('report_to_user', FINAL),
  STATE_LEGACY_FORMAT: state('report_to_user', FINAL, 'The data is in a format that this version does not read, as after a rollback.'),
  STATE_STEP_ALREADY_CLAIMED: state('resolve_precondition', FINAL, 'The task is leased, and the call is not under that lease.'),
  STATE_STEP_NOT_ELIGIBLE: state('resolve_precondition', FINAL, 'The step cannot take trace entries now.'),
  STATE_STEP_ALREADY_SETTLED: state('resolve_precondition', FINAL),
  STATE_CLAIM_LOST: state('resolve_precondition', FINAL, 'The lease is over, or an attempt finished after its step was taken from it.'),
  STATE_RUN_DIVERGED: state('report_to_user', FINAL, 'An import conflicts with a run that is already stored.'),
  STATE_RUN_ALREADY_ACTIVE: state('report_to_user', FINAL, 'An open run holds the idempotency key, under `on_live_match: fail`, or the subject, under `on_conflict: reject`.'),
  STATE_IDEMPOTENCY_KEY_USED: state('report_to_user', FINAL, 'An ended run holds the idempotency key, under `on_terminal_match: reject`.'),
  STATE_STEP_PENDING: state('report_to_user', RETRYABLE),
  STATE_SEAL_UNSTAMPED: state('report_to_user', FINAL, 'A run would end without a seal.'),
  STATE_SEAL_ORPHANED: state('report_to_user', FINAL, 'A run would be open and still sealed.'),
  STATE_SEAL_ERASED: state('report_to_user', FINAL, 'An ended run would lose its seal.'),
  STATE_SEAL_UNKNOWN_ARM: state('report_to_user', FINAL, 'A seal names no known ending.'),
  STATE_SEAL_INCOHERENT: state('report_to_user', FINAL, 'A seal contradicts the rest of the record.'),
  STATE_SEAL_REWRITTEN: state('report_to_user', FINAL, 'A seal would change without a ruling.'),
  STEP_NOT_FOUND: state('report_to_user', FINAL, "The run's workflow has no such step."),
  STATE_PRECONDITION_FAILED: state('resolve_precondition', FINAL),
  STATE_RUN_LOCKED: state('wait_and_proceed', RETRYABLE),
  RUN_ABORTING: state('stop', FINAL),

  VALIDATION_INPUT_SCHEMA: validation('provide_input', FINAL, "An answer, a step's input, a run's params or a call's arguments have the wrong shape."),
  VALIDATION_OUTPUT_SCHEMA: validation('provide_input', FINAL, "An answer breaks the step's `output_schema`."),
  VALIDATION_TRACE_SCHEMA: validation('provide_input', FINAL, 'A trace breaks an enforced `trace_schema`.'),
  VALIDATION_EXHAUSTED: validation('stop', FINAL, 'Refused answers reached the threshold, and the step failed.'),
  VALIDATION_WORKFLOW_SCHEMA: validation('report_to_user', FINAL, 'A workflow or manifest breaks a rule.'),
  VALIDATION_EMPTY_VALUE: validation('provide_input', FINAL, 'A value that must be given is empty.'),
  VALIDATION_BATCH_TOO_LARGE: validation('provide_input', FINAL, 'A batch has more items than it may.'),
  VALIDATION_BATCH_ITEMS: validation('provide_input', FINAL, 'Some items of a batch have bad params, so none started.'),
  VALIDATION_TRUST_VALUE: validation('report_to_user', FINAL, 'A pinned step has a `trust` that this version does not know.'),
  VALIDATION_ACTOR_INVALID: validation('report_to_user', FINAL, 'A stated name is blank, too long or holds a control character.'),
  VALIDATION_CALLER_INVALID: validation('report_to_user', FINAL),
  VALIDATION_HASH_MISMATCH: validation('provide_input', FINAL),
  VALIDATION_QUOTE_NOT_FOUND: validation('provide_input', FINAL),
  VALIDATION_FIELD_UNKNOWN: validation('provide_input', FINAL),
  VALIDATION_FIELD_EXCLUDED: validation('provide_input', FINAL),

  ENGINE_INTERNAL: engine('stop', FINAL, 'An unexpected fault, or an attempt that was cut off and not run again.'),
  ENGINE_STORE_FAILED: engine('wait_and_proceed', RETRYABLE, 'Storage did not answer; the call may have taken effect.'),
  ENGINE_ARTIFACT_DELETE_FAILED: engine('report_to_user', RETRYABLE, "A run's data could not be deleted."),
  ENGINE_ADAPTER_FAILED: engine('stop', FINAL, 'An adapter threw a plain error or returned the wrong shape.'),
  ENGINE_ADAPTER_NOT_REGISTERED: engine('stop', FINAL, 'The deployment lacks the adapter; the step waits for it.'),
  ENGINE_PROCESSOR_FAILED: engine('stop', FINAL),
  ENGINE_HANDLER_FAILED: engine('stop', FINAL, 'A handler threw a plain error or returned the wrong shape.'),
  ENGINE_HANDLER_NOT_REGISTERED: engine('stop', FINAL, 'The deployment lacks the handler; the step waits for it.'),
  ENGINE_STEP_FAILED: engine('stop', FINAL, 'A model threw, lost its key, or gave no readable answer in the end.'),
  ENGINE_RELEASE_LINE_MISMATCH: engine('stop', FINAL),
  ENGINE_RELEASE_LINE_UNDECLARED: engine('stop', FINAL),
  GATE_MESSAGE_UNRESOLVABLE: engine('stop', FINAL, '`gate.message` could not be rendered, so no gate opened.'),
  FILTER_UNKNOWN: engine('stop', FINAL, 'A template names a filter that does not exist.'),
  ADAPTER_OP_UNSUPPORTED: engine('report_to_user', FINAL, 'The adapter lacks that method or operation.'),
  ADAPTER_VALIDATION_FAILED: engine('provide_input', FINAL, 'An adapter was given a missing or mistyped parameter, and sent nothing.'),
  ADAPTER_REQUEST_FAILED: engine('report_to_user', FINAL, 'A post to Slack failed, other than by a 429 or 5xx.'),
  STEP_TIMEOUT: engine('report_to_user', FINAL, 'An attempt reached its time limit.'),
  STEP_ABORTED: engine('report_to_user', FINAL, "An adapter's request was cancelled by the step's signal."),
  STEP_REPEAT_EXHAUSTED: engine('report_to_user', FINAL, 'A loop made its last pass, and `until` was still false.'),
  STEP_CHILD_FAILED: engine('report_to_user', FINAL, 'The run that a step called could not start, or did not complete.'),
  STEP_RETRY_EXHAUSTED: engine('report_to_user', FINAL, 'A step used up its attempts or its total time.'),
  INPUT_MAP_DEPTH_EXCEEDED: engine('report_to_user', FINAL, 'An `input_map` nests too deeply.'),
  INPUT_MAP_UNKNOWN_DIRECTIVE: engine('report_to_user', FINAL, 'An `input_map` has an unknown `$` key.'),
  BUFFER_FULL: engine('provide_input', FINAL, "A step's trace buffer has no room for the entries."),
  TRACE_CAPABILITY_INCONSISTENT: engine('stop', FINAL),
  MCP_CONNECTION_FAILED: engine('stop', FINAL, 'A tool server could not be reached.'),
  MCP_TOOL_NOT_FOUND: engine('stop', FINAL, 'A tool server lacks a tool that the step lists.'),
  MCP_TOOL_NAME_COLLISION: engine('stop', FINAL, "Two of a step's tool servers use one tool name."),
  STEP_HANDLER_ERROR: engine('report_to_user', FINAL),
  ENGINE_GATE_OPEN_FAILED: engine('stop', FINAL),
  GUARD_RESOLUTION_ERROR: engine('stop', FINAL, 'A guard, a `when` or a precondition could not be judged.'),

  RESOURCE_FETCH_FAILED: resource('provide_input', FINAL, 'A file is missing or unreadable.'),
  RESOURCE_FORMAT_INVALID: resource('report_to_user', FINAL, 'A file or request body is not valid YAML or JSON.'),
  RESOURCE_QUEUE_FULL: resource('wait_and_proceed', RETRYABLE, 'The run has as many events waiting as it may; nothing was stored.'),
  RESOURCE_TOO_LARGE: resource('provide_input', FINAL, 'A stated limit was passed; nothing was stored.'),
  RESOURCE_NOT_ACCESSIBLE: resource('report_to_user', FINAL, "The caller's credential does not allow this."),
} satisfies Record<string, ErrorTraits>;

export type ErrorCode = keyof typeof ERRORS;
