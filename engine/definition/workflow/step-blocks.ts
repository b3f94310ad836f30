import { LIMITS } from '../../base/limits.ts';
import { QUOTE_EXPR } from '../../language/expression/input-map-syntax.ts';
import { DEFAULTS } from './defaults.ts';
import { SERVICE_METHODS } from './definition.ts';
import {
  anyMap,
  anything,
  block,
  either,
  flag,
  jsonSchema,
  listOf,
  mapOf,
  nonEmptyText,
  number,
  oneOf,
  optional,
  required,
  text,
  wholeAboveZero,
} from './shape.ts';

const names = listOf(nonEmptyText, { nonEmpty: true, means: 'a non-empty list of strings' });

export const REVISE = block({
  choice: required(nonEmptyText, 'The choice that sends the work back, with a comment.'),
  max_rounds: optional(
    wholeAboveZero,
    'The most answers that the agent gives, counting the first.',
    DEFAULTS.maxRounds,
  ),
});

const ESCALATION = block({
  after_seconds: required(wholeAboveZero, 'How long after the gate opens.'),
  to: required(names, 'The approvers to add, written as in `approvers`.'),
});

export const GATE = block(
  {
    choices: optional(names, 'The answers on offer.', `[${DEFAULTS.choices.join(', ')}]`),
    stop_on: optional(
      listOf(text({ nonEmpty: true, asTyped: true }), { orOne: true, means: 'a list of choices' }),
      'The choices that mean no. `[]` says that none does.',
      '`reject`, in any letter case',
    ),
    message: optional(text(), "The question, as a template. It can read the step's own output."),
    owner: optional(text(), 'Who is expected to answer. Only a label.'),
    approvers: optional(
      names,
      'The only ones who may answer: names, `slack:<user id>`, `group:<name>`, or templates that give names.',
    ),
    exclude: optional(
      names,
      'Who may not answer, an admin included: the same, or `$starter` or `$earlier_approvers`.',
    ),
    quorum: optional(wholeAboveZero, 'How many different people must make the same choice.', 1),
    form: optional(
      jsonSchema,
      'The `values` that an approver may give. A field named like a key of the output corrects it.',
    ),
    escalate: optional(listOf(ESCALATION, { nonEmpty: true, most: 10 }), 'Adds approvers as time passes.'),
    before: optional(flag, 'On an `auto` step, asks before the call, and shows its input.', false),
    resolution_messages: optional(mapOf(text()), 'For each choice, plain text to announce once it is made.'),
    timeout_seconds: optional(wholeAboveZero, 'How long after opening the gate expires.'),
    on_expiry: optional(
      oneOf(['settle_default', 'abort']),
      'What expiry does. Without it the gate stays open.',
    ),
    default_choice: optional(text(), 'The choice that `settle_default` makes.'),
    reminder_seconds: optional(wholeAboveZero, 'The time between reminders.'),
    reminder_max: optional(wholeAboveZero, 'The most reminders.', DEFAULTS.reminderMax),
    revise: optional(REVISE, "Lets the approver send an agent's work back for another round."),
    pause_run: optional(
      flag,
      'Holds the whole run while the gate is open, and not only the steps that depend on it.',
      false,
    ),
    slack_channel: optional(nonEmptyText, "Where Slack is asked, in place of the notifier's channel."),
  },
  { unknownKey: 'UNKNOWN_GATE_KEY' },
);

export const RETRY = block(
  {
    max_attempts: optional(wholeAboveZero, 'The most attempts, counting the first.', 1),
    backoff: optional(oneOf(['fixed', 'linear', 'exponential']), 'How the wait grows.', 'fixed'),
    base_delay_ms: optional(number({ min: 0 }), 'The first wait.', DEFAULTS.baseDelayMs),
    max_delay_ms: optional(number({ min: 0 }), 'The longest wait.'),
    on_timeout: optional(flag, 'Also retries an attempt that timed out. Needs `idempotent: true`.', false),
    total_timeout_seconds: optional(wholeAboveZero, 'A limit on all attempts and waits together.'),
  },
  { unknownKey: 'UNKNOWN_RETRY_KEY' },
);

export const VALIDATION_EXHAUSTION = block(
  {
    threshold: optional(wholeAboveZero, 'How many refused answers end the step.', DEFAULTS.refusalThreshold),
    mode: optional(
      oneOf(['fail', 'default']),
      'Whether the step then fails or takes `default_output`.',
      'fail',
    ),
    default_output: optional(
      anything,
      "The output under `mode: default`. It must fit the step's `output_schema`.",
    ),
  },
  { unknownKey: 'UNKNOWN_VALIDATION_EXHAUSTION_KEY' },
);

export const FOR_EACH = block({
  items: required(
    text({ nonEmpty: true, means: 'a path' }),
    `The list, from the params or an ancestor. At most ${LIMITS.listItems} items.`,
  ),
  max_concurrent: optional(
    wholeAboveZero,
    `The most items under way at once: ${LIMITS.concurrentSteps} or fewer on an \`auto\` step; ${DEFAULTS.agentItemsAtOnce} if absent on an agent step.`,
  ),
  on_item_error: optional(
    oneOf(['fail', 'continue']),
    'Whether a failed item fails the step, or is only listed in `errors`.',
    'fail',
  ),
});

const eventName = text({
  pattern: String.raw`^(?!\.+$)[\p{L}\p{M}\p{N}_.:-]{1,${LIMITS.nameCharacters}}$`,
  means: `a name that fits in a URL: up to ${LIMITS.nameCharacters} letters, digits, '.', ':', '_' or '-' (not dots alone)`,
});

export const WAIT_FOR_TIME = block({ seconds: required(wholeAboveZero, 'How long to wait.') });

export const WAIT_FOR_EVENT = block({
  event: required(eventName, 'The event to wait for.'),
  timeout_seconds: optional(wholeAboveZero, 'How long until the step fails with `STEP_TIMEOUT`.'),
});

export const WAIT = either(WAIT_FOR_TIME, WAIT_FOR_EVENT, {
  oneKeyOf: ['seconds', 'event'],
  means: "either '{ seconds: <n> }' or '{ event: <name> }'",
});

const condition = either(
  text({ nonEmpty: true, means: 'a condition' }),
  block(
    { $expr: required(nonEmptyText, 'A CEL expression that gives true or false.') },
    { strayKeys: QUOTE_EXPR },
  ),
  { oneKeyOf: ['$expr'], means: "a condition or '{ $expr: <CEL> }'" },
);

export const CLAUSE = either(
  condition,
  block({ any: required(listOf(condition, { nonEmpty: true }), 'Conditions of which one must hold.') }),
  { oneKeyOf: ['any', '$expr'], means: "a condition, '{ any: [<conditions>] }' or '{ $expr: <CEL> }'" },
);

export const REPEAT = block({
  from: optional(text({ asTyped: true, means: 'a step name' }), 'The first step of the loop.', 'this step'),
  until: required(listOf(CLAUSE, { orOne: true, nonEmpty: true }), 'The loop ends when all of these hold.'),
  max: required(
    number({ whole: true, min: 1, max: LIMITS.passes }),
    'The most passes. If `until` is false after the last, the step fails.',
  ),
  delay_seconds: optional(number({ min: 0, max: 1e10 }), 'The wait between passes.', 0),
});

export const COMPENSATE = block({
  handler: optional(nonEmptyText, 'The deployed code to run.'),
  uses_service: optional(nonEmptyText, 'The entry of `services` to call.', "the step's own"),
  service_method: optional(oneOf(SERVICE_METHODS), "The adapter's method. A service needs it."),
  operation: optional(text(), 'The operation to ask for. A service needs it.'),
  input_map: optional(anyMap, "Builds the input. It can read the step's own output, or an item's own."),
  config: optional(anyMap, 'Fixed settings for the handler or adapter.'),
  retry: optional(RETRY, 'Tries again after a retryable error.'),
  timeout_seconds: optional(wholeAboveZero, 'The time limit of one attempt.', DEFAULTS.timeoutSeconds),
  idempotent: optional(flag, 'Declares the call safe to make again after a crash or a timeout.', false),
});
