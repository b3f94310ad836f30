import { jsonBytes } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';
import { clip, quoteList } from '../../base/wording.ts';
import { describeGaps, renderTemplate } from '../../language/expression/template.ts';
import { answerSkeleton } from '../../language/schema/skeleton.ts';
import { scopeOf } from '../../run/data/scope.ts';
import type { Run } from '../../run/run.ts';
import type { RunState } from '../../run/state.ts';
import { childrenAwaited, handlerRefusalOf, inProgress, pausingGate, settlementOf } from '../../run/state.ts';
import { isQueued, waitForTurn } from '../../run/subject.ts';
import type { Task } from '../../run/task.ts';
import type { Child, TaskState } from '../../run/task-state.ts';
import { isActive, isLeased } from '../../run/task-state.ts';
import { revisionFields } from '../record/v1/fields.ts';
import { takeWithin } from './budget.ts';
import type { NextAction } from './envelope.ts';

/** What can be called next on a run, besides answering its gates. */
export interface Offer {
  actions: NextAction[];
  /** The agent steps among `actions`. */
  agentSteps: string[];
  /** More agent tasks are due than fit in a reply. */
  hasMore: boolean;
  /** The first few steps that the engine is working on, or is about to. */
  engineSteps: string[];
  /** Steps whose child has a task for an agent. */
  childSteps: string[];
  /** Steps that wait for a time, an outside event, a child or another agent. */
  waitingSteps: string[];
  warnings: string[];
}

const ENTRY_KEY_BYTES = 130;
const MOST_ENGINE_STEPS = 10;
const MOST_CHILDREN = 10;

const WAITING_STAGES = new Set(['waiting', 'resting', 'awaiting_child']);

const NOTHING: Offer = {
  actions: [],
  agentSteps: [],
  hasMore: false,
  engineSteps: [],
  childSteps: [],
  waitingSteps: [],
  warnings: [],
};

const stepsOf = (tasks: Task[]) => [...new Set(tasks.map(({ step }) => step.name))];

/** Prompts and schemas do not count towards `bytes`. They have a separate limit. */
export function offer(run: Run, now: number, bytes: number): Offer {
  const { state } = run;
  const { called, parent_run_id: parent } = state.started.data;
  if (state.ending && called && parent) return { ...NOTHING, actions: [parentAction(parent)] };
  if (state.ending || pausingGate(state)) return NOTHING;
  const offered = takeWithin(
    agentActions(run, now),
    bytes,
    ({ action: { instruction, human_readable, prompt = '' } }) =>
      Math.max(
        jsonBytes([{ ...instruction.call_with, params: undefined }, human_readable]) + ENTRY_KEY_BYTES,
        (prompt.length / LIMITS.valueBytes) * bytes,
      ),
  );

  const claimed = (test: (task: TaskState) => boolean) =>
    inProgress(state).flatMap((task) => (test(task) ? run.task(task.ref) : []));
  const unstarted = takeWithin(run.scheduler.due('auto'), MOST_ENGINE_STEPS, () => 1);
  const [holder] = run.scheduler.due('holder');
  const afterCut = state.isCut
    ? run.workflow.graph.find(({ name }) => !settlementOf(state, name))
    : run.scheduler.unjudged;
  const engineSteps = [
    ...stepsOf([...claimed(isActive), ...unstarted]),
    ...(holder ? [holder.step.name] : []),
  ].slice(0, MOST_ENGINE_STEPS);
  if (afterCut && engineSteps.length === 0) engineSteps.push(afterCut.name);
  const waitingSteps = stepsOf(
    [...state.live].flatMap((task) =>
      WAITING_STAGES.has(task.stage.name) || (isLeased(task) && !isActive(task)) ? run.task(task.ref) : [],
    ),
  );
  const children = childrenAwaited(state)
    .filter(({ status }) => status?.offers_work)
    .slice(0, MOST_CHILDREN);

  const actions = [
    ...offered.map(({ action }) => action),
    ...children.map((child) => childAction(run, child)),
  ];
  if (engineSteps.length > 0) actions.push(engineAction(state.id, engineSteps));
  else if (waitingSteps.length > 0 && children.length === 0)
    actions.push(
      waitAction(
        state,
        `is waiting for a time, an outside event, another run or another agent, at ${quoteList(waitingSteps)}`,
      ),
    );
  else if (isQueued(state)) actions.push(waitAction(state, waitForTurn(state)));
  // An agent that followed its parent here must not wait on this child while another has work.
  if (called && parent && offered.length + children.length === 0) actions.unshift(parentAction(parent));
  return {
    actions,
    agentSteps: stepsOf(offered.map(({ task }) => task)),
    hasMore: takeWithin(run.scheduler.due('agent'), offered.length + 1, () => 1).length > offered.length,
    engineSteps,
    childSteps: stepsOf(children.map(({ attempt }) => run.task(attempt.data))),
    waitingSteps,
    warnings: offered.flatMap(({ warnings }) => warnings),
  };
}

function* agentActions(run: Run, now: number) {
  for (const task of run.scheduler.due('agent')) yield { task, ...agentAction(run, task, now) };
}

/** What an agent is asked for one task, and what it should know before it answers. */
export function agentAction(
  run: Run,
  task: Task,
  now: number,
  leaseId?: string,
): { action: NextAction; warnings: string[] } {
  const { state } = run;
  const { name, spec, prompt } = task.step;
  const scope = scopeOf(run, task, now);
  const params = {
    run_id: state.id,
    command: name,
    ...(task.item !== undefined && { item_index: task.item }),
    ...(scope.pass !== undefined && { pass: scope.pass }),
    ...(leaseId !== undefined && { lease_id: leaseId }),
  };
  const schema = spec.input_schema ?? spec.output_schema;
  const rendered = prompt && renderTemplate(prompt, scope);
  const sentBack = state.tasks.get(name)?.revision;
  const revision = sentBack && revisionFields(sentBack);
  const paragraphs = [
    rendered?.text ?? (scope.item && `The item is:\n${JSON.stringify(scope.item.value)}`),
    revision &&
      `This is round ${revision.round}. A reviewer sent your last answer back, saying:\n${revision.comment}\n\nYour last answer was:\n${JSON.stringify(revision.previous)}`,
  ].filter((text) => text !== undefined);
  const action = {
    instruction: { tool: 'execute_step', call_with: { ...params, params: answerSkeleton(schema) } },
    input_schema: schema,
    prompt: paragraphs.length > 0 ? paragraphs.join('\n\n') : undefined,
    tools: spec.tools,
    revision,
    human_readable: `Do ${task}: ${clip(spec.description)}`,
  };
  const refusal = handlerRefusalOf(state, task.key);
  const warnings = [
    rendered?.unresolved.length && `The prompt of ${task} ${describeGaps(rendered)}.`,
    refusal && `The last answer to ${task} was refused: ${refusal}`,
  ];
  return { action, warnings: warnings.filter((warning) => typeof warning === 'string') };
}

function engineAction(run_id: string, steps: string[]): NextAction {
  const names = clip(quoteList(steps), 500);
  return {
    instruction: { tool: 'advance_run', call_with: { run_id } },
    human_readable: `Call advance_run to wait for ${names}.`,
  };
}

export const pollInstruction = ({ id, version }: RunState): NextAction['instruction'] => ({
  tool: 'get_run_state',
  call_with: { run_id: id, wait_seconds: LIMITS.pollSeconds, since_version: version },
});

const waitAction = (state: RunState, why: string): NextAction => ({
  instruction: pollInstruction(state),
  human_readable: `The run ${why}. Wait with get_run_state; no call of yours can shorten it.`,
});

const childAction = (run: Run, { id: run_id, attempt }: Child): NextAction => ({
  instruction: { tool: 'get_run_state', call_with: { run_id } },
  human_readable: `${run.task(attempt.data).title} called this run and waits for it. Read it, and do its steps.`,
});

const parentAction = (run_id: string): NextAction => ({
  instruction: { tool: 'get_run_state', call_with: { run_id, wait_seconds: LIMITS.pollSeconds } },
  human_readable: 'Call get_run_state for the run that called this one, and go on from there.',
});
