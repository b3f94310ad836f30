import { dropLead, nextLead, withdrawClaim } from '../../durable-objects/queue/client.ts';
import { askRun, callRun } from '../../durable-objects/run/client.ts';
import { maySee } from '../../engine/base/identity.ts';
import { LIMITS } from '../../engine/base/limits.ts';
import { noTaskReply } from '../../engine/views/reply/lease-offer.ts';
import { thrownText } from '../../integrations/thrown.ts';
import { RUN_ID } from './arguments.ts';
import { type CallContext, defineOperation, MOVES_RUN } from './operation.ts';
import { visibleWorkflow } from './workflows.ts';

const DEFAULT_LEASE_SECONDS = 300;

/** How many runs one claim tries, when others get there first. */
const MOST_TRIES = 50;

/** A claim that has waited this long may have lost its caller, and the task would be held for a whole lease. */
const CHECK_AFTER_MS = 100;

/** What a run says that has been purged, or replaced by an import. */
const GONE = ['STATE_RUN_NOT_FOUND', 'STATE_RUN_TERMINAL'];

/** Only a warning, since a workflow may be registered later, and a deleted one may still have open runs. */
async function unknownWorkflows(context: CallContext, ids: string[] = []): Promise<string[]> {
  const lookups = await Promise.allSettled(ids.map((id) => visibleWorkflow(context, id)));
  return lookups.flatMap((lookup) => (lookup.status === 'rejected' ? thrownText(lookup.reason) : []));
}

const claimTask = defineOperation({
  name: 'claim_task',
  title: 'Take a task from the queue',
  description:
    'Leases you the oldest waiting agent task of any run. If `next_actions` is empty, there was none.',
  roles: ['agent'],
  args: {
    workflow_ids: {
      type: 'array',
      items: { type: 'string' },
      minItems: 1,
      maxItems: 100,
    },
    wait_seconds: {
      type: 'number',
      minimum: 0,
      maximum: LIMITS.pollSeconds,
      description: `${LIMITS.pollSeconds} by default.`,
    },
    lease_seconds: {
      type: 'number',
      exclusiveMinimum: 0,
      maximum: LIMITS.leaseSeconds,
      description: `${DEFAULT_LEASE_SECONDS} by default.`,
    },
  },
  tool: { annotations: { ...MOVES_RUN, idempotentHint: false, openWorldHint: false } },
  route: { method: 'POST', path: '/v1/tasks/claim' },
  async perform(
    { workflow_ids: asked, wait_seconds = LIMITS.pollSeconds, lease_seconds = DEFAULT_LEASE_SECONDS },
    context,
  ) {
    const { env, caller } = context;
    const startedAt = Date.now();
    const until = startedAt + wait_seconds * 1000;
    const workflows = asked?.filter((id) => maySee(caller, id)) ?? caller.workflows;
    let failure: unknown;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const id = crypto.randomUUID();
      const lead = await nextLead(env, { id, workflows }, until - Date.now());
      if (!lead) break;
      if (Date.now() - startedAt > CHECK_AFTER_MS && (await context.hasHungUp?.())) {
        await withdrawClaim(env, lead, id);
        break;
      }
      try {
        const request = { runId: lead.runId, caller, command: 'claim_task' };
        const response = await askRun(env, 'claim', request, { leaseId: id, seconds: lease_seconds });
        if (response.reply.lease) return response;
        if (GONE.includes(response.reply.error_code ?? '')) await dropLead(env, lead);
      } catch (error) {
        // One run that cannot be reached must not hold up the queue.
        failure = error;
      }
    }
    if (failure) throw failure;
    return { reply: { ...noTaskReply(), warnings: await unknownWorkflows(context, asked) } };
  },
});

const updateLease = defineOperation({
  name: 'update_lease',
  title: 'Extend or give back a lease',
  description: 'Makes your lease last `lease_seconds` from now. 0 gives the task back.',
  roles: ['agent'],
  args: {
    run_id: RUN_ID,
    lease_id: { type: 'string' },
    lease_seconds: { type: 'number', minimum: 0, maximum: LIMITS.leaseSeconds },
  },
  required: ['run_id', 'lease_id', 'lease_seconds'],
  tool: { annotations: { ...MOVES_RUN, openWorldHint: false } },
  route: { method: 'POST', path: '/v1/runs/:run_id/leases/:lease_id' },
  perform: ({ run_id: runId, lease_id: leaseId, lease_seconds: seconds }, context) =>
    callRun(context, { runId, command: 'update_lease' }, 'updateLease', { leaseId, seconds }),
});

export const leaseOperations = [claimTask, updateLease];
