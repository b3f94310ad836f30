import { admit } from '../../integrations/rate-limit/admit.ts';
import { systemClock } from '../base/clock.ts';
import type { Env } from '../base/env.ts';
import { onceDurable } from '../base/report-pool.ts';
import { deployedCode } from '../project-code.ts';
import { enqueue, leaveTicket } from '../queue/client.ts';
import { currentWorkflow, keepPlan, publicUrl, releasePlans, workflowByHash } from '../registry/client.ts';
import { reportRun, unlistRun } from '../run-index/client.ts';
import { listCredentials } from '../stores/credentials/client.ts';
import { askLimiter } from '../stores/rate-limiter.ts';
import { askKeys, keyHolder } from '../stores/run-keys/client.ts';
import { ENGINE_CALLER } from './api.ts';
import { claimToken } from './claim-token.ts';
import { askRun } from './client.ts';
import { deploymentKey } from './deployment-key.ts';
import { devRestart } from './dev-restart.ts';
import { drivingJobs } from './driver/bundled-driver.ts';
import { endingLog } from './jobs/ending-log.ts';
import { lastReportJob } from './jobs/last-report.ts';
import { tellViewers, viewersJob } from './jobs/viewers.ts';
import { notifyingJobs } from './outbox/jobs.ts';
import type { HostPlatform } from './platform.ts';
import { ArchiveStore } from './storage/archive-store.ts';
import { RunStore } from './storage/run-store.ts';
import { Tables } from './storage/tables.ts';

const fromEngine = (runId: string) => ({ runId, caller: ENGINE_CALLER, command: 'call' });

export function workersPlatform(ctx: DurableObjectState, env: Env): HostPlatform {
  const tables = new Tables(ctx.storage);
  const store = new RunStore(tables);
  return {
    store,
    alarms: ctx.storage,
    code: deployedCode(env),
    admitCall: (limit, signal) => admit((asked) => askLimiter(env, asked), limit, signal),
    restart: env.SLUICE_DEV ? devRestart(ctx.storage) : undefined,
    jobs: (host) => [
      endingLog,
      lastReportJob(ctx.storage, store),
      viewersJob(ctx),
      ...notifyingJobs(env, tables, host, () => store.entries()),
      ...drivingJobs(env, tables, host),
    ],
    ...systemClock,
    newId: () => crypto.randomUUID(),
    workflow: (hash, copy) => workflowByHash(env, hash, () => copy ?? store.definitionCopy(hash)),
    currentWorkflow: (id) => currentWorkflow(env, id),
    keepPlan: (plan, runId) => keepPlan(env, plan, runId),
    report: (summary) => reportRun(env, summary),
    enqueue: (ticket) => enqueue(env, ticket),
    shareTicket: (ticket) => onceDurable(ctx.storage, () => leaveTicket(ticket)),
    rolesOf: async (name) => (await listCredentials(env)).find((token) => token.name === name)?.roles,
    runs: {
      async order(runId, order) {
        const { reply } = await askRun(env, 'order', fromEngine(runId), order);
        return 'status' in reply ? { refusal: reply.context_hint } : reply;
      },
      report: (runId, report) => askRun(env, 'childReported', fromEngine(runId), report),
      async admit(runId, request) {
        const { reply } = await askRun(env, 'admit', fromEngine(runId), request);
        return 'status' in reply ? {} : reply;
      },
      async tellPlace(runId, message) {
        const { reply } = await askRun(env, 'tellPlace', fromEngine(runId), message);
        // Only an imported run refuses, or one that is being purged.
        return 'standing' in reply ? reply.standing : 'gone';
      },
    },
    line: (workflowId, subject) => ({
      join: (place) => askKeys(env, workflowId, subject, (keys, line) => keys.join(line, place)),
      ahead: (ticket, after) =>
        askKeys(env, workflowId, subject, (keys, line) => keys.ahead(line, ticket, after)),
      leave: (ticket) => askKeys(env, workflowId, subject, (keys, line) => keys.leave(line, ticket)),
    }),
    publicUrl: () => publicUrl(env),
    claimToken: (gateId) => claimToken(env, gateId),
    recordKey: () => deploymentKey(env),
    logError: (message, error) => console.error(message, error),
    reset: () => ctx.abort('The run was reset after a failed write.'),

    archives: new ArchiveStore(tables),
    keyHolder: (workflowId, key) => askKeys(env, workflowId, key, (keys, hash) => keys.find(hash)),
    keys: {
      claim: async (workflowId, key, runId) =>
        (await askKeys(env, workflowId, key, (keys, hash) => keys.claim(hash, runId))).runId,
      release: (workflowId, key, runId) =>
        askKeys(env, workflowId, key, (keys, hash) => keys.release(hash, runId)),
    },
    unlist: (runId, at) => unlistRun(env, { runId, at }),
    releasePlans: (workflowId, runId) => releasePlans(env, workflowId, runId),
    erase() {
      tables.close();
      tellViewers(ctx);
      return ctx.storage.deleteAll();
    },
    async isOpen(runId) {
      const { reply } = await askRun(
        env,
        'state',
        { runId, caller: ENGINE_CALLER, command: 'import_run' },
        {},
      );
      return 'terminal_state' in reply && !reply.terminal_state;
    },
    async startAnew(workflowId, key, request, start) {
      const { runId, rerunOf } = await keyHolder(env, workflowId, key);
      return askRun(env, 'start', { ...request, runId }, { ...start, rerunOf: rerunOf ?? undefined });
    },
  };
}
