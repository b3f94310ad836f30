import { isJsonObject, type Json, type JsonObject } from '../../base/json.ts';
import { remembered } from '../../base/remembered.ts';
import type { Condition } from '../../language/expression/condition.ts';
import { conditionPaths } from '../../language/expression/condition.ts';
import type { Path } from '../../language/expression/scope.ts';
import { DEFAULTS } from './defaults.ts';
import type { GateDefinition, StepDefinition } from './definition.ts';

export function effectiveChoices({ gate, input_schema: schema }: StepDefinition): string[] {
  const choice =
    isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties.choice : undefined;
  const listed = isJsonObject(choice) && Array.isArray(choice.enum) ? choice.enum.map(String) : undefined;
  return gate?.choices ?? listed ?? DEFAULTS.choices;
}

/** Whether a choice means no. */
export const isStopChoice = (choice: string, { stop_on, revise }: GateDefinition = {}): boolean =>
  stop_on?.includes(choice) ?? (choice.toLowerCase() === 'reject' && choice !== revise?.choice);

/** The choices after which the run goes on. */
export const onwardChoices = (step: StepDefinition): string[] =>
  effectiveChoices(step).filter(
    (choice) => choice !== step.gate?.revise?.choice && !isStopChoice(choice, step.gate),
  );

const REFUSALS = /^(?:no|deny|decline|refuse|cancel|abort|stop|discard|hold)$/i;

/** The choice that means yes: `approve` if the gate has it, or else the first that goes on and is no plain refusal. */
export function affirmativeChoice(step: StepDefinition): string | undefined {
  const onward = onwardChoices(step);
  return (
    onward.find((choice) => choice.toLowerCase() === 'approve') ??
    onward.find((choice) => onward.length === 1 || !REFUSALS.test(choice))
  );
}

/** The steps whose `choice` these paths lead to. */
export const gatesIn = (paths: Path[]): string[] =>
  paths.flatMap((path) => (path.root === 'output' && path.keys[0] === 'choice' ? [path.step] : []));

/** Whether a condition can tell a gate's choices apart. A bare path or a test against `null` holds for them all. */
export const comparesChoice = (condition: Condition, gate: string): boolean =>
  gatesIn(conditionPaths(condition)).includes(gate) &&
  condition.comparison !== undefined &&
  !('literal' in condition.comparison.right && condition.comparison.right.literal === null);

/** With one of these, an auto step calls something, and its output is the result. */
export const CALLING_FIELDS = ['handler', 'uses_service', 'call'] as const;

export const makesCall = (step: StepDefinition): boolean =>
  CALLING_FIELDS.some((field) => step[field] !== undefined);

const holdsExpr = (node: Json): boolean =>
  isJsonObject(node) && !('$literal' in node) && ('$expr' in node || Object.values(node).some(holdsExpr));
/** Asked for each path into the step. */
const surveyOf = remembered((map: JsonObject) => ({ hasExpr: holdsExpr(map) }));

/**
 * Whether a step's output is what its `input_map` builds. It takes an `$expr`, because files from before there was one
 * count on a step that calls nothing to hand on its dependency's output, whatever its map.
 */
export const computes = (step: StepDefinition): boolean =>
  step.input_map !== undefined && !makesCall(step) && !step.for_each && surveyOf(step.input_map).hasExpr;

/** Whether a step does something that a "no" must prevent: it asks an agent, or calls something. */
export const doesWork = (step: StepDefinition): boolean => step.execution === 'agent' || makesCall(step);
