import { fault, type WorkflowError } from '../../base/errors/workflow-error.ts';
import { sha256 } from '../../base/hash.ts';
import type { Json, JsonObject } from '../../base/json.ts';
import { LIMITS } from '../../base/limits.ts';
import { clip } from '../../base/wording.ts';
import { buildInput } from '../../language/expression/input-map.ts';
import type { InputMap } from '../../language/expression/input-map-syntax.ts';
import { jsonLongerThan } from '../../language/expression/json-length.ts';
import type { Scope } from '../../language/expression/scope.ts';
import { describeGaps, type Gaps, renderTemplate } from '../../language/expression/template.ts';
import { fullAllowance } from '../../language/expression/text.ts';
import { describeViolation } from '../../language/schema/validate.ts';
import type { RunContext } from '../context.ts';
import type { AttemptPlan } from '../log/entries.ts';
import { settlementOf } from '../state.ts';
import type { Task } from '../task.ts';
import { isWholeStep } from '../task.ts';
import { scopeOf } from './scope.ts';
import { incompleteWrite, mayBeLeftOut, unsafeWrite, withoutFailedOutputs } from './whole-write.ts';

/** With an `error`, the task fails before it calls out. */
type EngineInput = Pick<AttemptPlan, 'dropped_keys' | 'idempotency_key'> & {
  input: JsonObject;
  error?: WorkflowError;
};

/** What a key must be to travel in a header and be accepted by the services that honour one. */
const USABLE_KEY = /^[\x21-\x7e](?:[\x20-\x7e]{0,253}[\x21-\x7e])?$/;

export const usableKey = (key: string): string => (USABLE_KEY.test(key) ? key : sha256(key));

const noValue = (field: string, task: Task, gaps: Gaps, reasons: string[] = []) =>
  fault(
    'VALIDATION_EMPTY_VALUE',
    [`The ${field} of ${task} ${describeGaps(gaps)}, so nothing was called.`, ...reasons.slice(0, 5)].join(
      ' ',
    ),
  );

/** The input and key of an auto step, one of its items, or a finalizer. */
export function engineInput(
  run: RunContext,
  task: Task,
  now: number,
  callersInput?: JsonObject,
): EngineInput {
  const { inputMap, idempotencyKey, dependencies } = task.step;
  const scope = scopeOf(run, task, now);
  // An item is not given the params, which may hold the whole list.
  const takesParams = dependencies.length === 0 && isWholeStep(task.ref);
  const unmapped = () => ({ input: callersInput ?? (takesParams ? scope.params() : {}) });
  const built: EngineInput = inputMap ? mappedInput(run, task, inputMap, scope) : unmapped();
  // A step whose input does not fit is blocked before it starts. An item has no such state, so it fails.
  const misfit = task.item === undefined || built.error ? undefined : inputMisfit(task, built.input);
  if (misfit) return { ...built, error: fault('VALIDATION_INPUT_SCHEMA', misfit) };
  const unsafe = built.error ? undefined : unsafeWrite(run, task, built.input);
  if (unsafe) return { ...built, error: unsafe };
  return built.error || !idempotencyKey
    ? built
    : { ...built, ...renderedKey(task, renderTemplate(idempotencyKey, scope, fullAllowance(), 'not blank')) };
}

function mappedInput(run: RunContext, task: Task, map: InputMap, scope: Scope): EngineInput {
  // A workflow that is called may write what it is given, and a later step what this one computes.
  const isWrite =
    task.step.spec.call !== undefined ||
    task.step.outputMap !== undefined ||
    task.step.writesWith({
      get value() {
        return buildInput(map, scope).input;
      },
    });
  const { input, dropped, reasons, ...gaps } = isWrite
    ? buildInput(map, withoutFailedOutputs(scope), 'not null')
    : buildInput(map, scope);
  if (gaps.unresolved.length > 0) return { input: {}, error: noValue('input_map', task, gaps, reasons) };
  const needed = isWrite ? dropped.filter((lookup) => !mayBeLeftOut(run, task.step, lookup, scope)) : [];
  if (needed.length > 0) return { input: {}, error: incompleteWrite(task, needed) };
  // A map can name one large value many times, so its size is known before it is ever written out.
  if (!jsonLongerThan(input, LIMITS.valueBytes))
    return { input, dropped_keys: dropped.map(({ keyPath }) => keyPath.join('.')) };
  const message = `The input_map of ${task} builds more than the limit of ${LIMITS.valueBytes} bytes.`;
  return {
    input: {},
    error: fault('RESOURCE_TOO_LARGE', message, { details: { limit: LIMITS.valueBytes } }),
  };
}

function renderedKey(
  task: Task,
  { text, ...gaps }: ReturnType<typeof renderTemplate>,
): Omit<EngineInput, 'input'> {
  if (gaps.unresolved.length > 0) return { error: noValue('idempotency_key', task, gaps) };
  const key = text.replace(/\n$/, '');
  if (key.trim() === '')
    return { error: fault('VALIDATION_EMPTY_VALUE', `The idempotency_key of ${task} is empty.`) };
  return { idempotency_key: usableKey(key) };
}

export function inputMisfit(task: Task, input: JsonObject): string | undefined {
  const faults = task.step.checkInput?.(input).map(describeViolation).join('; ');
  return faults ? `The input of ${task} does not fit its input_schema: ${clip(faults, 600)}` : undefined;
}

/** The output of a task that calls no code, and so computes a value or hands on what it was given. */
export function passedOn(
  run: RunContext,
  task: Task,
  input: JsonObject,
): { output: Json; source?: AttemptPlan['output_source'] } {
  const { step, item } = task;
  if (item !== undefined) return { output: step.inputMap ? input : run.itemOf(task.ref) };
  if (step.outputMap) return { output: input };
  const [dependency, ...others] = step.dependencies;
  if (!dependency) return { output: run.state.started.data.params.value, source: 'run_params' };
  const settlement = settlementOf(run.state, dependency.name);
  if (others.length > 0 || settlement?.status !== 'completed' || !settlement.output)
    return { output: {}, source: 'none' };
  return { output: settlement.output.value, source: 'dependency' };
}
