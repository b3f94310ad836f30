import type { WorkflowError } from '../../base/errors/workflow-error.ts';
import { LIMITS } from '../../base/limits.ts';
import { quote, quoteList } from '../../base/wording.ts';
import { workDone } from '../../base/work.ts';
import { doesWork } from '../../definition/workflow/choices.ts';
import type { Loop, Step } from '../../definition/workflow/step.ts';
import type { Tally } from '../../definition/workflow/trigger-rules.ts';
import type { RunContext } from '../context.ts';
import { dueItems } from '../items.ts';
import type { Block, Entry, Skip } from '../log/entries.ts';
import { hasRoomForReplies } from '../record-size.ts';
import {
  activeCalls,
  inProgress,
  isClaimed,
  pausingGate,
  pendingFinalizers,
  settledSteps,
  settlementOf,
  stageOf,
} from '../state.ts';
import { isQueued, waitForTurn } from '../subject.ts';
import { isAboutTask, Task, taskKey } from '../task.ts';
import type { Settlement } from '../task-state.ts';
import { isLeased } from '../task-state.ts';
import { currentUndo, undoHold } from '../tasks/undo/undos.ts';
import { blockOn, capabilityBlock } from './blocks.ts';
import type { Dissent } from './checks.ts';
import {
  blockAfterDoubt,
  dissentIn,
  skipAfterCheck,
  skipAfterLoop,
  skipAfterStop,
  skipByRule,
  unheeded,
} from './checks.ts';
import { judgeConditions, skippedThoughNeeded } from './when.ts';

type Queue = Exclude<Step['queue'], 'finalizer'>;
type Upstream = Tally & { awaitedSettled: number };

/**
 * Decides what may start, and why not. A settlement updates only the steps that wait for it, so a step costs the same
 * in a workflow of any size. A verdict rests on settled ancestors alone, which is why it is reached only once.
 */
export class Scheduler {
  /** Steps whose turn has come, in file order. */
  readonly #ready = { guard: [] as Step[], holder: [] as Step[], auto: [] as Step[], agent: [] as Step[] };
  readonly blocked = new Map<Step, Block>();
  /** Steps that will not run: they are to be skipped, or to fail for a `when` that cannot be judged. */
  readonly ruledOut = new Map<Step, Skip | WorkflowError>();
  /** Steps whose turn came with too much work done to judge them, in order, each with its skip by rule if any. */
  readonly #unjudged = new Map<Step, Skip | undefined>();
  /** The reading of the work meter at which the steps that one entry frees are left for later. */
  #judgesUntil = workDone() + LIMITS.turnWork;
  /** Blocks that the log may not know of yet. */
  readonly #newlyBlocked = new Set<Step>();
  /** Ready agent steps with a time limit, whose clock may not have started yet. */
  readonly #unclocked = new Set<Step>();
  unsettled: number;
  readonly #placed = new Set<Step>();
  readonly #upstream = new Map<Step, Upstream>();
  readonly #dissents: Dissent[] = [];
  /** A resume can unsettle a check, or what follows one, behind steps that stay settled. These wait for it. */
  readonly #behindCheck = new Set<Step>();
  #undecidedChecks = 0n;
  /** The loops that have not ended, and their steps as a bitset. */
  readonly #openLoops: Loop[];
  readonly #looping: bigint;
  readonly #run: RunContext;

  constructor(run: RunContext) {
    this.#run = run;
    this.unsettled = run.workflow.graph.length;
    this.#openLoops = run.workflow.loops.filter(({ last }) => !('endsLoop' in stageOf(run.state, last.name)));
    this.#looping = this.#openLoops.reduce((bits, loop) => bits | loop.bits, 0n);
    for (const step of run.workflow.graph)
      if (step.isCheck || step.followsCheck) this.#undecidedChecks |= step.bit;
    for (const [name, settlement] of settledSteps(run.state)) this.#count(run.step(name), settlement);
    if (!run.state.ending && !isQueued(run.state)) for (const step of run.workflow.graph) this.#place(step);
  }

  note({ type, data }: Entry): void {
    if (!isAboutTask(data) || this.#run.state.ending || isQueued(this.#run.state)) return;
    const step = this.#run.step(data.step);
    this.#judgesUntil = workDone() + LIMITS.turnWork;
    if (type === 'attempt_started') this.#remove(step);
    if (type === 'step_blocked' && data.block.refused_by === 'record_size') {
      this.#remove(step);
      this.#block(step, data.block);
    }
    if (type === 'answer_refused' || type === 'step_sent_back') this.#place(step);
    const settlement = settlementOf(this.#run.state, step.name);
    if (settlement && (type === 'step_completed' || type === 'step_failed' || type === 'step_skipped')) {
      this.#remove(step);
      this.#count(step, settlement);
      for (const waiting of step.awaitedBy) this.#place(waiting);
      for (const waiting of this.#behindCheck) this.#place(waiting);
    }
  }

  /** The first step that was left for later. Until there is none, the engine starts nothing, since it may be a guard. */
  get unjudged(): Step | undefined {
    return this.#unjudged.keys().next().value;
  }

  /** Reaches the verdict on a step, if it was left for later. */
  judge(step: Step): void {
    const byRule = this.#unjudged.get(step);
    if (this.#unjudged.delete(step)) this.#judge(step, byRule);
  }

  /** What anyone may start now. */
  due(queue: Queue): Generator<Task> {
    return queue === 'agent' ? this.#unleased() : this.ready(queue);
  }

  *#unleased(): Generator<Task> {
    for (const task of this.ready('agent')) if (!isLeased(this.#run.state.tasks.get(task.key))) yield task;
  }

  /** The same with leased tasks. Steps come before items, so that a long list holds up no other branch. */
  *ready(queue: Queue): Generator<Task> {
    const { state } = this.#run;
    const isPaused = pausingGate(state) !== undefined;
    for (const step of isPaused ? [] : this.#ready[queue]) yield new Task(step);
    // A paused run goes on with a list of calls that it has begun.
    if (queue !== 'auto' && (queue !== 'agent' || isPaused)) return;
    for (const task of inProgress(state)) {
      const step = this.#run.step(task.ref.step);
      if (step.kind === queue) for (const item of dueItems(state, task)) yield new Task(step, item);
    }
  }

  /** The next task for the engine to start, besides guards. */
  next(): Task | undefined {
    const [holder] = this.due('holder');
    const [task] = holder ? [holder] : this.due('auto');
    return holder ?? (task && this.#hasFreeSlot(task.step) ? task : undefined);
  }

  mayCall(step: Step): boolean {
    return !pausingGate(this.#run.state) && this.#hasFreeSlot(step);
  }

  /** The last step of a loop whose pass has settled, and which has yet to be repeated or ended. */
  endOfPass(): Task | undefined {
    const isSettled = ({ name }: Step) => settlementOf(this.#run.state, name);
    const loop = this.#openLoops.find(({ last, steps }) => isSettled(last) && steps.every(isSettled));
    return loop && new Task(loop.last);
  }

  nextUndo(): Task | undefined {
    const run = this.#run;
    const undo = currentUndo(run.state);
    const isUnstarted = undo && stageOf(run.state, taskKey(undo.ref)).name === 'pending';
    return isUnstarted && !undoHold(run) ? run.task(undo.ref) : undefined;
  }

  /** Finalizers run one at a time, once all is undone. One whose handler is not deployed stays pending and holds up no other. */
  nextFinalizer(): Task | undefined {
    const { state, capabilities } = this.#run;
    const waiting =
      currentUndo(state) || inProgress(state).some(({ key }) => state.ledger.has(key))
        ? []
        : pendingFinalizers(state);
    return waiting
      .map((step) => this.#run.task({ step }))
      .find(({ step }) => !capabilityBlock(capabilities, step));
  }

  /** Whether an unstarted step's turn has come, blocked or not. */
  isReached(step: Step): boolean {
    return this.#placed.has(step) && !this.ruledOut.has(step) && !this.#unjudged.has(step);
  }

  /** Why a pending task cannot start now, as the rest of a sentence about it. A block is not counted. */
  obstacle({ step, item }: Task): string | undefined {
    const { state } = this.#run;
    if (isQueued(state)) return waitForTurn(state);
    const pause = pausingGate(state);
    if (pause) return `waits while the gate of step ${quote(pause.opened.data.step)} is open`;
    const whole = state.tasks.get(step.name);
    if (whole?.stage.name === 'listing')
      return [...dueItems(state, whole)].some((due) => due === item)
        ? undefined
        : 'is not on offer: its turn has not come';
    const loop = this.#loopBefore(step);
    if (loop) return `waits for the loop of step ${quote(loop.last.name)} to end`;
    if (this.#unjudged.has(step)) return 'waits for its conditions to be judged';
    if (!this.isReached(step)) {
      const unsettled = step.dependencies
        .map(({ name }) => name)
        .filter((name) => !settlementOf(state, name));
      return `waits for ${quoteList(unsettled) || 'an earlier step'}`;
    }

    if (step.queue === 'auto' && !this.#hasFreeSlot(step))
      return `waits its turn: a run has at most ${LIMITS.concurrentSteps} auto steps, model requests and notifications in progress`;
    return undefined;
  }

  /** The blocks that the log does not have yet. */
  takeNewBlocks(): [Step, Block][] {
    const steps = [...this.#newlyBlocked];
    this.#newlyBlocked.clear();
    return steps.flatMap((step) => {
      const block = this.blocked.get(step);
      return block && block.refusal !== this.#storedBlock(step)?.refusal ? [[step, block]] : [];
    });
  }

  /** The agent steps with a time limit that have come on offer since this was last asked. */
  takeNewOffers(): Step[] {
    const steps = this.#unclocked.size === 0 || pausingGate(this.#run.state) ? [] : [...this.#unclocked];
    for (const step of steps) this.#unclocked.delete(step);
    return steps;
  }

  /** A task keeps its slot while it waits to retry. There are fewer slots when the record could not hold all the replies. */
  #hasFreeSlot(next: Step): boolean {
    const { state, reservedConnections } = this.#run;
    const calling = activeCalls(state).map(({ ref }) => this.#run.step(ref.step));
    return (
      calling.length === 0 ||
      (calling.length + reservedConnections < LIMITS.concurrentSteps &&
        hasRoomForReplies(this.#run, [...calling, next]))
    );
  }

  #loopBefore({ ancestors, loop: own }: Step): Loop | undefined {
    const earlier = ancestors & this.#looping & ~(own?.bits ?? 0n);
    return earlier ? this.#openLoops.find(({ bits }) => bits & earlier) : undefined;
  }

  #storedBlock({ name }: Step): Block | undefined {
    const stage = stageOf(this.#run.state, name);
    return 'blocked' in stage ? stage.blocked?.data.block : undefined;
  }

  #upstreamOf(step: Step): Upstream {
    let upstream = this.#upstream.get(step);
    if (!upstream) {
      upstream = { completed: 0, failed: 0, skipped: 0, awaitedSettled: 0 };
      this.#upstream.set(step, upstream);
    }
    return upstream;
  }

  #count(step: Step, settlement: Settlement): void {
    if (step.kind !== 'finalizer') this.unsettled -= 1;
    for (const waiting of step.awaitedBy) this.#upstreamOf(waiting).awaitedSettled += 1;
    for (const dependent of step.dependents) this.#upstreamOf(dependent)[settlement.status] += 1;

    this.#undecidedChecks &= ~step.bit;
    const dissent = dissentIn(step, settlement);
    if (dissent) this.#dissents.push(dissent);
  }

  #block(step: Step, block: Block): void {
    this.#placed.add(step);
    this.blocked.set(step, block);
    this.#newlyBlocked.add(step);
  }

  #place(step: Step): void {
    const run = this.#run;

    if (step.queue === 'finalizer' || this.#placed.has(step) || settlementOf(run.state, step.name)) return;
    if (this.#loopBefore(step) || stageOf(run.state, step.name).name === 'resting') return;
    const stored = this.#storedBlock(step);
    if (stored?.refused_by === 'record_size') this.#block(step, stored);
    if (isClaimed(run.state, step.name) || this.#placed.has(step)) return;
    const upstream = this.#upstreamOf(step);
    const byRule = skipByRule(run, step, upstream);
    // The reason for a skip matters where a later step may run after one, and a check can still change that reason.
    const mustWait = step.carriesCheck || !byRule;
    if (mustWait && upstream.awaitedSettled < step.awaits) return;
    if (mustWait && step.ancestors & this.#undecidedChecks) {
      this.#behindCheck.add(step);
      return;
    }

    this.#behindCheck.delete(step);
    this.#placed.add(step);
    if (this.#unjudged.size > 0 || workDone() >= this.#judgesUntil) this.#unjudged.set(step, byRule);
    else this.#judge(step, byRule);
  }

  #judge(step: Step, byRule: Skip | undefined): void {
    const run = this.#run;
    const dissents = unheeded(run, step, this.#dissents);
    const cause = this.#whyRuledOut(
      step,
      byRule,
      dissents.filter(({ isStop }) => isStop),
    );
    if (cause) {
      this.ruledOut.set(step, cause);
      return;
    }
    const [doubt] = doesWork(step.spec) ? dissents : [];
    const block = doubt ? blockAfterDoubt(step, doubt) : blockOn(run, step);
    if (block) {
      this.#block(step, block);
      return;
    }
    if (step.queue === 'finalizer') return;
    const queue = this.#ready[step.queue];
    queue.splice(queue.findLastIndex(({ index }) => index < step.index) + 1, 0, step);
    if (step.queue === 'agent' && step.spec.answer_timeout_seconds) this.#unclocked.add(step);
  }

  /** A step that reads a stop choice is first judged by its own conditions, and a guard that does so may abort. */
  #whyRuledOut(step: Step, byRule: Skip | undefined, stops: Dissent[]): Skip | WorkflowError | undefined {
    const unread = stops.find(({ gate }) => !gate.choiceReaders.includes(step));
    const [read] = step.kind === 'guard' ? [] : stops;
    return (
      skipAfterCheck(this.#run, step) ??
      (unread && skipAfterStop(unread)) ??
      (byRule && (skippedThoughNeeded(this.#run, step, byRule) ?? byRule)) ??
      skipAfterLoop(this.#run, step) ??
      judgeConditions(this.#run, step) ??
      (read && skipAfterStop(read))
    );
  }

  #remove(step: Step): void {
    if (step.queue === 'finalizer' || !this.#placed.delete(step)) return;
    this.#newlyBlocked.delete(step);
    this.#unclocked.delete(step);
    if (this.#unjudged.delete(step) || this.ruledOut.delete(step) || this.blocked.delete(step)) return;
    const queue = this.#ready[step.queue];
    queue.splice(queue.indexOf(step), 1);
  }
}
