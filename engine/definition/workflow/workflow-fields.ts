import { LIMITS } from '../../base/limits.ts';
import { CONFLICT_POLICIES, STARTERS } from './definition.ts';
import {
  anyMap,
  anything,
  block,
  jsonSchema,
  listOf,
  mapOf,
  nonEmptyText,
  number,
  oneOf,
  optional,
  required,
  tagged,
  text,
} from './shape.ts';
import { stepName, TEMPLATE } from './template-fields.ts';
import { EVENT_WEBHOOK, TRIGGER } from './trigger-fields.ts';

export const SERVICE_TRUSTS = ['engine_delivered', 'engine_managed', 'agent_provided'] as const;
export const DEFAULT_PROFILES_DIR = 'profiles';
export const AUTHORS_PREFIX = 'x-';

const relativePath = text({
  pattern: '^(?![/\\\\]|[A-Za-z][\\w+.-]*:)[^\\0]+$',
  means: "a path relative to the workflow's folder",
});
const seconds = number({ min: 0 });
const argument = text({ asTyped: true });
const typedText = text({ asTyped: true, nonEmpty: true });
const withoutOwnSecrets = text({
  asTyped: true,
  pattern: '^(?![^]*\\$\\{SLUICE_)',
  means: "a string that refers to no 'SLUICE_' secret",
});

export const PROTOCOL = block({
  quick_start: optional(text(), 'Replaces the opening text.'),
  rules: optional(listOf(text()), 'Replaces the general rules. Those on gates and concurrent attempts stay.'),
});

export const RATE_LIMIT = block({
  requests_per_second: optional(number({ above: 0 }), 'The sustained rate of calls.'),
  burst: optional(number({ above: 0 }), 'How many calls may go at once; if absent, they are evenly spaced.'),
  fallback_retry_seconds: optional(seconds, 'The wait after a 429 that states none.'),
  min_retry_seconds: optional(seconds, 'The shortest wait after a 429.'),
  max_retry_seconds: optional(seconds, 'A 429 that asks for longer fails the step.'),
});

export const SERVICE = block({
  adapter: required(nonEmptyText, 'A built-in adapter, or one from the manifest or `extensions`.'),
  trust: optional(oneOf(SERVICE_TRUSTS), 'A label that the adapter is given.'),
  rate_limit: optional(RATE_LIMIT, 'Paces calls, and bounds the wait after a 429.'),
});

const serverId = required(
  text({ pattern: '^[^:]+$', means: "a name with no ':'" }),
  'What `tools` calls it.',
);

export const TOOL_SERVER = tagged('transport', {
  stdio: block({
    id: serverId,
    command: required(nonEmptyText, 'The program to launch.'),
    args: optional(listOf(argument), 'Its arguments.'),
    env: optional(mapOf(withoutOwnSecrets), 'Its environment. A value may refer to a secret.'),
  }),
  http: block({
    id: serverId,
    url: required(text({ pattern: '^https?://\\S+$', means: 'an http or https URL' }), 'Its address.'),
    headers: optional(mapOf(withoutOwnSecrets), 'Sent with each request. A value may refer to a secret.'),
  }),
});

const CONTEXT_ENTRY = block({
  source: required(
    block({ path: required(relativePath, 'The file.') }, { means: "a map with 'path'" }),
    'The file to read.',
  ),
  description: optional(text(), 'What the file is.'),
});

const contextName = text({
  pattern: '^(?!.*\\.raw$)[\\w.]+$',
  means: "ASCII letters, digits, '_' and '.', not ending in '.raw'",
});

const SUBJECT = block({
  key: required(nonEmptyText, 'A template of `run.params`, such as a ticket id.'),
  on_conflict: optional(
    oneOf(CONFLICT_POLICIES),
    'What a start does while an open run has the key.',
    'allow',
  ),
});

export const WORKFLOW_ID = text({
  pattern: '^(?!\\.+$)[\\w.-]{1,128}$',
  means: "1 to 128 ASCII letters, digits, '.', '_' or '-' (not dots alone)",
});

export const WORKFLOW = block(
  {
    id: required(WORKFLOW_ID, 'What calls give as `workflow_id`.'),
    name: required(text(), 'Its label in lists.'),
    version: required(number(), 'Your own label, stamped on each run.'),
    description: optional(text(), 'What the workflow is for.'),
    steps: required(mapOf(anything, { nonEmpty: true }), 'The steps, by name.'),
    params_schema: optional(jsonSchema, 'What the params of a run must fit.'),
    output: optional(anyMap, 'An input map that builds the result of a completed run.', '`{}`'),
    title: optional(typedText, 'A template of `run.params` that names a run in lists.'),
    labels: optional(
      mapOf(typedText, { key: stepName }),
      `Up to ${LIMITS.labels} such templates, by name, to filter runs by.`,
    ),
    subject: optional(SUBJECT, 'What a run is about.'),
    protocol: optional(PROTOCOL, 'Changes the briefing that `get_workflow_protocol` gives.'),
    services: optional(mapOf(SERVICE), 'What `uses_service` can name.'),
    mcp_servers: optional(listOf(TOOL_SERVER), 'The servers that `tools` can name.'),
    templates: optional(mapOf(TEMPLATE), 'Groups of steps that `use_template` can name.'),
    profiles_dir: optional(relativePath, 'The folder of profiles.', DEFAULT_PROFILES_DIR),
    workflow_context: optional(
      mapOf(CONTEXT_ENTRY, { key: contextName }),
      'Files that prompts can quote, by name.',
    ),
    context_wrapper: optional(oneOf(['xml', 'brackets', 'none']), 'What a quoted file is wrapped in.', 'xml'),
    extensions: optional(
      listOf(relativePath, { orOne: true, nonEmpty: true }),
      'Modules that export handlers and adapters.',
    ),
    trigger: optional(TRIGGER, 'A webhook or schedule.'),
    events: optional(mapOf(EVENT_WEBHOOK), 'Webhooks that send events to open runs, by name.'),
    starters: optional(
      listOf(oneOf(STARTERS), { orOne: true }),
      'The roles that may start a run: both by default, but only `sender` if there is an authenticated webhook. An admin and the trigger always may.',
    ),
  },
  { unknownKey: 'UNKNOWN_WORKFLOW_KEY', freePrefix: AUTHORS_PREFIX },
);
