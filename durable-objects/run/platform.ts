import type { Role } from '../../engine/base/identity.ts';
import type { Workflow } from '../../engine/definition/workflow/workflow.ts';
import type { Admission, RateLimit } from '../../engine/run/call.ts';
import type { PlaceMessage } from '../../engine/run/commands/subject.ts';
import type { Standing } from '../../engine/run/subject.ts';
import type { ChildOrder, ChildReply, ChildReport } from '../../engine/run/tasks/child/messages.ts';
import type { RecordKey } from '../../engine/views/record/signature.ts';
import type { RunReport } from '../../engine/views/summary.ts';
import type { ProjectCode } from '../../integrations/project.ts';
import type { Clock } from '../base/clock.ts';
import type { Ticket } from '../queue/tickets.ts';
import type { Place } from '../stores/run-keys/subject-lines.ts';
import type { RunRequest, StartRequest } from './api.ts';
import type { Job, JobHost } from './job.ts';
import type { ArchiveStore } from './storage/archive-store.ts';
import type { RunStore } from './storage/run-store.ts';

/** One subject's line, as `SubjectLines` keeps it. Every call may be repeated. */
export interface Line {
  join(place: Place): Promise<Place[]>;
  ahead(ticket: string, after?: string): Promise<Place[]>;
  leave(ticket?: string): Promise<Place | undefined>;
}

/** All that a run needs of the world outside it. */
export interface RunPlatform extends Clock {
  store: Pick<RunStore, keyof RunStore>;
  alarms: Pick<DurableObjectStorage, 'getAlarm' | 'setAlarm' | 'deleteAlarm'>;
  code: ProjectCode;
  /** Asks the rate limiter, and never rejects. */
  admitCall(limit: RateLimit | undefined, signal: AbortSignal): Promise<Admission>;
  /** Only where the host can put off a restart. It waits for each call until the function that `callBegan` gave is called. */
  restart?: { readonly isNear: boolean; callBegan(): () => void };
  /** The background work of this deployment, besides reporting to the index. */
  jobs(host: JobHost): Job[];
  newId(): string;
  /** `copy` is the definition's JSON, if the caller has it. */
  workflow(hash: string, copy?: string): Promise<Workflow>;
  currentWorkflow(id: string): Promise<Workflow | undefined>;
  /** Keeps a plan's definition for this run. Resolves to false if the plan went with its last run. */
  keepPlan(plan: Workflow, runId: string): Promise<boolean>;
  report(summary: RunReport): Promise<void>;
  /** May be repeated. */
  enqueue(ticket: Ticket): Promise<void>;
  /** Lets another run's `enqueue` carry this ticket, which then makes this run's needless. */
  shareTicket(ticket: Ticket): void;
  /** The roles of a token with this name, if there is one. */
  rolesOf(name: string): Promise<readonly Role[] | undefined>;
  /** Calls to other runs. All may be repeated, and none is refused for want of the run. */
  runs: {
    order(childId: string, order: ChildOrder): Promise<ChildReply>;
    report(parentId: string, report: ChildReport): Promise<unknown>;
    admit(rootId: string, request: { parent: string; children: number }): Promise<{ refusal?: string }>;
    tellPlace(runId: string, message: PlaceMessage): Promise<Standing>;
  };
  line(workflowId: string, subject: string): Line;
  keyHolder(workflowId: string, key: string): Promise<string | undefined>;
  publicUrl(): Promise<string>;
  claimToken(gateId: string): string;
  recordKey(): RecordKey;
  logError(message: string, error: unknown): void;
  /** Throws away all that is in memory and fails every call in progress, as a crash would. */
  reset(): void;
}

/** What it takes besides to purge a run, or to import one. */
export interface HostPlatform extends RunPlatform {
  archives: Pick<ArchiveStore, keyof ArchiveStore>;
  keys: {
    /** Gives a free key to the run, and resolves to whichever run holds it then. */
    claim(workflowId: string, key: string, runId: string): Promise<string>;
    /** Frees the key, if it is this run's. */
    release(workflowId: string, key: string, runId: string): Promise<void>;
  };
  /** Takes the run out of the index, and keeps out any report made by the time `at`. */
  unlist(runId: string, at: number): Promise<void>;
  /** Deletes any plan that only this run was pinned to. */
  releasePlans(workflowId: string, runId: string): Promise<void>;
  /** Deletes every table, and the alarm. Nothing can be stored through this platform afterwards. */
  erase(): Promise<void>;
  isOpen(runId: string): Promise<boolean>;
  /** Sends a start to whichever run holds its key now. */
  startAnew(workflowId: string, key: string, request: RunRequest, start: StartRequest): Promise<unknown>;
}
