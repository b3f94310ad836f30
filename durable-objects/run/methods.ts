import { fault } from '../../engine/base/errors/workflow-error.ts';
import { handsOffByDefault, mayRead } from '../../engine/base/identity.ts';
import type { Workflow } from '../../engine/definition/workflow/workflow.ts';
import { advanceRun, drainRun, voidDuty } from '../../engine/run/commands/drain.ts';
import type { StepRequest } from '../../engine/run/commands/execute-step.ts';
import { executeStep } from '../../engine/run/commands/execute-step.ts';
import { claimTask, type LeaseRequest, updateLease } from '../../engine/run/commands/lease.ts';
import type { Reassignment } from '../../engine/run/commands/reassign.ts';
import { reassignGate } from '../../engine/run/commands/reassign.ts';
import type { ReclaimRequest } from '../../engine/run/commands/reclaim.ts';
import { reclaim } from '../../engine/run/commands/reclaim.ts';
import { resumeRun, supersedeRun } from '../../engine/run/commands/resume.ts';
import { existingRun } from '../../engine/run/commands/start.ts';
import { abandonRun, abortByOperator, sweepRun } from '../../engine/run/commands/stop.ts';
import { upgradeRun } from '../../engine/run/commands/upgrade.ts';
import type { TaskRef } from '../../engine/run/log/entries.ts';
import { isResumable } from '../../engine/run/log/seal.ts';
import { phaseOf } from '../../engine/run/state.ts';
import { expectsTurn } from '../../engine/run/subject.ts';
import { taskKey } from '../../engine/run/task.ts';
import type { TraceRequest } from '../../engine/run/tasks/agent/append-trace.ts';
import { appendTrace } from '../../engine/run/tasks/agent/append-trace.ts';
import type { StatedFailure } from '../../engine/run/tasks/agent/fail-drive.ts';
import { noteDriveFailure } from '../../engine/run/tasks/agent/fail-drive.ts';
import type { GateAnswer } from '../../engine/run/tasks/gate/answer.ts';
import { answerGate } from '../../engine/run/tasks/gate/answer.ts';
import type { OutsideEvent } from '../../engine/run/tasks/wait.ts';
import { sendEvent } from '../../engine/run/tasks/wait.ts';
import type { Turn } from '../../engine/run/turn.ts';
import { bundlePieces, bundleSnapshot, recordSnapshot } from '../../engine/views/record/export.ts';
import { taskReply } from '../../engine/views/reply/drive-task.ts';
import { refusal } from '../../engine/views/reply/envelope.ts';
import { type PartRequest, partOfRun } from '../../engine/views/reply/parts.ts';
import { senderResult } from '../../engine/views/reply/sender-result.ts';
import { reportOf } from '../../engine/views/summary.ts';
import { gateReview } from '../../engine/views/timeline/gate-review.ts';
import type { ViewQuery } from '../../engine/views/timeline/queries.ts';
import { queryView } from '../../engine/views/timeline/queries.ts';
import { type TimelineOptions, timelineReply } from '../../engine/views/timeline/timeline-reply.ts';
import { type RunResponse, runNotFound, type StartRequest } from './api.ts';
import type { CallScope } from './calls.ts';
import {
  audienceOf,
  change,
  move,
  moveOpened,
  moveUnderLease,
  read,
  reply,
  visibleRun,
  waitAndReply,
  withSummary,
} from './calls.ts';
import { type Creation, createRun } from './create.ts';
import { admit, childReported, order } from './family-methods.ts';
import { leaveMessage, takeMessage } from './mailbox.ts';
import { readState, readStateSince } from './read-state.ts';
import { streamOf } from './stream.ts';
import type { Arrival } from './subject/entrance.ts';
import { sendSubjectEvent, tellPlace } from './subject/methods.ts';

/** Arriving twice does it no harm, so it is sent again after a passing fault. */
const repeatable = <Method extends object>(method: Method) => Object.assign(method, { repeatable: true });

const moveWithSummary: typeof move = (decision) => move((...args) => withSummary(decision(...args)));

const tracesFor = ({ run }: Turn, task: TaskRef, { live }: CallScope) =>
  live.platform.store.traceBatches(taskKey(task), run.state.tasks.get(taskKey(task))?.traceCursor);

/**
 * The calls that a run answers. An object can run older code than its caller for some minutes after a deploy, so
 * their arguments and replies only gain optional fields.
 */
export const RUN_METHODS = {
  start: repeatable(start),
  executeStep: repeatable(
    moveUnderLease((turn, step: StepRequest, call) =>
      executeStep(turn, call.caller.identity, step, tracesFor(turn, step, call)),
    ),
  ),
  appendTrace: change((turn, batch: TraceRequest, call) =>
    appendTrace(turn, batch, tracesFor(turn, batch, call), call.live.platform.store.traceBytes()),
  ),
  noteDriveFailure: move((turn, stated: StatedFailure, { caller }) =>
    noteDriveFailure(turn, caller.identity, stated),
  ),
  claim: repeatable(claim),
  updateLease: repeatable(
    moveUnderLease((turn, request: LeaseRequest, { caller }) => updateLease(turn, caller.identity, request)),
  ),
  answerGate: repeatable(
    move((turn, answer: GateAnswer, { caller, live }) =>
      answerGate(turn, caller, answer, () => live.platform.claimToken(answer.gateId)),
    ),
  ),
  sendEvent: repeatable(
    moveWithSummary((turn, event: OutsideEvent, { caller }) => sendEvent(turn, caller.identity, event)),
  ),
  sendSubjectEvent: repeatable(sendSubjectEvent),
  advance: repeatable(move((turn, _: undefined, { caller }) => advanceRun(turn, caller.identity))),
  abandon: repeatable(
    change((turn, { reason }: { reason?: string }, { caller }) => abandonRun(turn, caller, reason)),
  ),
  supersede: repeatable(
    change((turn, { proposedId }: { proposedId: string }, { caller, live }) =>
      supersedeRun(turn, caller, proposedId, live.platform.store.successor()),
    ),
  ),

  abort: repeatable(
    moveWithSummary((turn, { reason }: { reason?: string }, { caller }) =>
      abortByOperator(turn, caller.identity, reason),
    ),
  ),
  cleanup: repeatable(
    change((turn, { idleMs }: { idleMs?: number }, { caller }) => sweepRun(turn, caller.identity, idleMs)),
  ),
  reclaim: moveWithSummary((turn, target: ReclaimRequest, { caller }) =>
    reclaim(turn, caller.identity, target),
  ),
  reassign: repeatable(
    moveWithSummary((turn, change: Reassignment, { caller }) => reassignGate(turn, caller.identity, change)),
  ),

  resume,
  upgrade: repeatable(upgrade),
  drain: moveWithSummary((turn, { voiding }: { voiding?: string }, { caller }) =>
    voiding === undefined ? drainRun(turn, caller.identity) : voidDuty(turn, caller.identity, voiding),
  ),

  order: repeatable(order),
  childReported: repeatable(childReported),
  admit: repeatable(admit),
  tellPlace: repeatable(tellPlace),

  state: repeatable(read(readState)),
  stateSince: repeatable(read(readStateSince)),
  part: repeatable(
    read(async (run, request: PartRequest, call) => partOfRun(run, request, await audienceOf(call, run))),
  ),
  senderResult: repeatable(
    read(async (run, { waitMs }: { waitMs: number }, { live }) => {
      if (waitMs > 0 && !run.state.ending) await live.until(waitMs, () => run.state.ending !== undefined);
      return senderResult(run, live.platform.now());
    }),
  ),
  /** The reply is `null` when the run has had no such gate. */
  gate: repeatable(
    read((run, { gateId }: { gateId: string }, { caller }) => gateReview(run, caller, gateId)),
  ),
  leaveMessage: repeatable(read(leaveMessage)),
  takeMessage: repeatable(read(takeMessage)),
  exists: repeatable(read((_run, _: undefined) => null)),
  view: repeatable(
    read((run, query: ViewQuery, { caller, live: { platform } }) => ({
      found: queryView(run, query, {
        caller,
        now: platform.now(),
        refusals: () => platform.store.refusals().records,
      }),
    })),
  ),
  task: repeatable(read((run, ref: TaskRef, { live }) => taskReply(run, ref, live.platform.now()))),
  timeline: repeatable(
    read((run, options: TimelineOptions, { live }) =>
      streamOf(timelineReply(run, live.platform.store.refusals().records, options)),
    ),
  ),
  record: repeatable(read((run, _: undefined) => streamOf(recordSnapshot(run)))),
  export: repeatable(
    read((run, _: undefined, { live: { platform } }) =>
      streamOf(bundlePieces(bundleSnapshot(run, platform.store, platform.recordKey()), platform.now())),
    ),
  ),
  /** The index asks this once of each run that 0.1.0 stored. */
  report: repeatable(
    read(async (run, _: undefined, { live: { platform, queueReports } }) => {
      await queueReports.adopt(run);
      return reportOf(run, () => platform.store.refusals().records, platform.now());
    }),
  ),
  refusals: repeatable(read((_run, _: undefined, { live }) => live.platform.store.refusals())),
  definition: repeatable(read(({ workflow }, _: undefined) => workflow.definition)),
};

export type RunMethod = keyof typeof RUN_METHODS;

/** A plan is deleted with its last run, so a run claims it first. Gives the refusal if that came too late. */
async function claimPlan({ live, runId, command }: CallScope, plan: Workflow) {
  if (await live.platform.keepPlan(plan, runId)) return undefined;
  const message = 'The plan was deleted with its last run. Send it to create_workflow again.';
  return { reply: refusal(command, fault('STATE_WORKFLOW_NOT_FOUND', message)) };
}

const isPlan = ({ definition }: Workflow) => definition.origin === 'agent';

async function replyToStart(
  call: CallScope,
  request: StartRequest,
  creation: Creation,
): Promise<RunResponse> {
  if ('refused' in creation) return { reply: refusal(call.command, creation.refused) };
  if ('existing' in creation)
    return reply(call, creation.existing, existingRun(creation.existing, request), []);
  const { turn, outcome } = creation;
  if (request.wait) return waitAndReply(call, turn, outcome);
  // The runs that it replaces end first, so that the caller's next event does not reach one of them.
  if (expectsTurn(turn.run.state)) await call.live.reportsSent(turn.run);
  return reply(call, turn.run, outcome, [turn]);
}

/** Creates the run, or returns the one that exists with `deduped: true`, having changed nothing. */
async function start(scope: CallScope, asked: StartRequest) {
  const { live, caller } = scope;
  const call = { ...scope, handsOff: asked.handOff };
  const request = { ...asked, handOff: asked.handOff ?? handsOffByDefault(caller) };
  const workflow = await live.platform.workflow(request.definitionHash, request.definitionCopy);
  const gone = isPlan(workflow) && !(await live.open()) ? await claimPlan(call, workflow) : undefined;
  const response: RunResponse =
    gone && !live.run
      ? gone
      : await createRun(call, { workflow, by: caller.identity }, request, (creation) =>
          replyToStart(call, request, creation),
        );
  const { started, ending } = live.run?.state ?? {};
  return {
    ...response,
    createdAt: started?.at,
    terminalReason: mayRead(caller) ? ending?.data.reason : undefined,
  };
}

async function claim(call: CallScope, request: LeaseRequest): Promise<RunResponse> {
  const { live, caller } = call;
  await live.queueReports.adopt(await live.open());
  return moveUnderLease((turn) => {
    live.queueReports.noteClaim(turn.run);
    return claimTask(turn, caller.identity, request);
  })(call, request);
}

async function resume(call: CallScope, { from }: { from?: string }): Promise<RunResponse> {
  const { live, runId, caller } = call;
  const run = await visibleRun(call);
  if (!run) return runNotFound(call);
  const { state } = run;
  const { workflow_id: workflowId, idempotency_key: key } = state.started.data;
  const holder = key === undefined ? undefined : await live.platform.keyHolder(workflowId, key);
  const arrival = (): Arrival | undefined =>
    state.subject !== undefined && isResumable(phaseOf(state))
      ? { runId, workflowId, subject: state.subject, policy: run.workflow.onConflict, isResume: true }
      : undefined;
  return live.entrance.enter(arrival, (place) => {
    const request = { from, place, keyHolder: live.platform.store.successor() ?? holder };
    return moveOpened(call, run, (turn) => withSummary(resumeRun(turn, caller.identity, request)));
  });
}

async function upgrade(call: CallScope, { definitionHash }: { definitionHash: string }) {
  const workflow = await call.live.platform.workflow(definitionHash);
  const gone = isPlan(workflow) && !call.dryRun ? await claimPlan(call, workflow) : undefined;
  return gone ?? moveWithSummary((turn) => upgradeRun(turn, call.caller.identity, workflow))(call, undefined);
}
