import { fault, WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { type JsonObject, jsonBytes, unlessEmpty } from '../../engine/base/json.ts';
import { LIMITS } from '../../engine/base/limits.ts';
import { clip, count } from '../../engine/base/wording.ts';
import type { Workflow } from '../../engine/definition/workflow/workflow.ts';
import { httpStatus } from '../http/respond.ts';
import type { StartItem } from '../start/start-run.ts';
import { startRuns } from '../start/start-runs.ts';
import { assertShort, ignoredWarning, unknownKeys } from './arguments.ts';
import { firstPage, laterPage, PAGE_BYTES } from './batch-pages.ts';
import { ANY_OBJECT, defineOperation } from './operation.ts';
import { assertUsableKey, driveWarnings, ITEM_ARGUMENTS, POLICY_ARGUMENTS, STARTS_RUN } from './starts.ts';
import { startableWorkflow, WORKFLOW_ID } from './workflows.ts';

const NAME = 'start_run_batch';
const DEFAULT_MAX_ITEMS = 100;

function assertFits(size: number, maxItems = DEFAULT_MAX_ITEMS): void {
  const most = Math.min(maxItems, LIMITS.batchItems);
  if (size <= most) return;
  const fix = size > LIMITS.batchItems ? 'Split it' : 'Raise max_items';
  throw fault('VALIDATION_BATCH_TOO_LARGE', `The batch has ${size} items, and may have ${most}. ${fix}.`, {
    details: { count: size, max_items: most },
  });
}

/** Gives every item with its defaults applied, or refuses them all. */
function checkItems(
  workflow: Workflow,
  items: { params: JsonObject; idempotency_key?: string }[],
): StartItem[] {
  const failures: { index: number; reason: string }[] = [];
  const checked = items.flatMap(({ params, idempotency_key: key }, index) => {
    try {
      assertUsableKey(key);
      return { params: workflow.checkParams(params), key };
    } catch (error) {
      if (!(error instanceof WorkflowError)) throw error;
      const { code, message, details } = error;
      if (code === 'RESOURCE_TOO_LARGE')
        throw fault('RESOURCE_TOO_LARGE', `Item ${index}: ${message}`, { details });
      failures.push({ index, reason: clip(message, 500) });
      return [];
    }
  });
  const [first] = failures;
  if (!first) return checked;
  const message = `Nothing was started: ${count(failures.length, 'item')} cannot be. Item ${first.index}: ${first.reason}`;
  throw fault('VALIDATION_BATCH_ITEMS', message, { details: { failures } });
}

export const startRunBatch = defineOperation({
  name: NAME,
  title: 'Start many runs',
  description:
    'Starts a run for each item, or none if any has bad `params`. Lists `started` and `failed`. With keys it is safe to send again.',
  roles: ['agent', 'sender'],
  args: {
    workflow_id: WORKFLOW_ID,
    items: {
      type: 'array',
      items: {
        type: 'object',
        properties: { params: ANY_OBJECT, idempotency_key: { type: 'string' } },
        required: ['params'],
      },
    },
    max_items: {
      type: 'integer',
      minimum: 0,
      description: `${DEFAULT_MAX_ITEMS} by default, ${LIMITS.batchItems} at most.`,
    },
    parent_run_id: {
      type: 'string',
      description: 'The run that it comes from.',
    },
    ...POLICY_ARGUMENTS,
    cursor: {
      type: 'string',
      description: 'A `next_cursor`, with `items: []`: lists more, and starts nothing.',
    },
  },
  required: ['workflow_id', 'items'],
  tool: { annotations: STARTS_RUN },
  route: { method: 'POST', path: '/v1/runs/batch' },
  async perform(args, context) {
    const {
      parent_run_id: parentRunId,
      on_live_match: onLiveMatch,
      on_terminal_match: onTerminalMatch,
    } = args;
    if (args.cursor !== undefined) return { reply: await laterPage(context, args.workflow_id, args.cursor) };
    assertFits(args.items.length, args.max_items);
    assertShort({ parent_run_id: parentRunId });
    const known = Object.keys(ITEM_ARGUMENTS);
    const ignored = args.items.flatMap((item, index) => unknownKeys(`Item ${index} of ${NAME}`, item, known));
    const workflow = await startableWorkflow(context, args.workflow_id);

    const { env, caller } = context;
    const options = {
      caller,
      command: NAME,
      traceparent: context.traceparent,
      workflow,
      onLiveMatch,
      onTerminalMatch,
      parentRunId,
      wait: false,
      drive: args.drive,
      handOff: args.hand_off,
    };
    const results = await startRuns(env, options, checkItems(workflow, args.items));

    const started = [];
    const failed = [];
    for (const { index, params, key: idempotency_key, reply, terminalReason: terminal_reason } of results) {
      const { run_id, deduped, run_phase, next_actions, context_hint, errors, error_code } = reply;
      if (deduped === undefined) {
        const may_have_started = httpStatus({ reply }) >= 500 || undefined;
        failed.push({
          index,
          params,
          idempotency_key,
          error: errors.join(' '),
          error_code,
          may_have_started,
        });
        continue;
      }
      const warnings = [...errors, ...reply.warnings];
      started.push({
        index,
        run_id,
        params,
        idempotency_key,
        deduped,
        run_phase,
        terminal_reason,
        warnings,
        next_actions,
        context_hint,
      });
    }
    const warnings = [
      ...driveWarnings(env, workflow, args.drive),
      ...(ignored.length > 0 ? [ignoredWarning([...new Set(ignored)])] : []),
    ];
    const whole = { started, failed, warnings: unlessEmpty(warnings) };
    if (caller.identity.channel !== 'mcp-http' || jsonBytes(whole) <= PAGE_BYTES) return { reply: whole };
    const page = await firstPage(context, args.workflow_id, [...failed, ...started]);
    return { reply: { ...page, warnings: unlessEmpty(warnings.map((warning) => clip(warning, 250))) } };
  },
});
