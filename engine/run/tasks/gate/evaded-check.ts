import { differences, isJsonObject, type Json, type JsonObject, own } from '../../../base/json.ts';
import type { Step } from '../../../definition/workflow/step.ts';
import { buildInput, inputMapPaths } from '../../../language/expression/input-map.ts';
import type { InputMap } from '../../../language/expression/input-map-syntax.ts';
import { readPath } from '../../../language/expression/path.ts';
import type { Path, Scope } from '../../../language/expression/scope.ts';
import { templatePaths } from '../../../language/expression/template.ts';
import type { RunContext } from '../../context.ts';
import { judgeField } from '../../data/conditions.ts';
import { scopeOf } from '../../data/scope.ts';
import { asMap } from '../../gate-result.ts';
import { dissentIn } from '../../scheduler/checks.ts';
import { settlementOf, stageOf } from '../../state.ts';
import { Task } from '../../task.ts';
import type { Gate } from '../../task-state.ts';

// Steps after a gate read its corrections. A check before or beside it judges the old value, so an approver could
// raise 5,000 to 19,000 and never meet the gate for amounts above 10,000.

const PARAMS = Symbol('params');
type Origin = string | typeof PARAMS;

type Place = { origin: Origin; keys: string[] };

/** A corrected value, at the place that it was taken from. */
interface Change extends Place {
  value: Json;
  /** How much a number has grown. NaN for any other value. */
  rise: number;
}

/** What made a step's output, back through the steps that only handed it on. */
function originOf(run: RunContext, name: string, attempt = settlementOf(run.state, name)?.attempt): Origin {
  let [step, source] = [run.step(name), attempt?.data.output_source];
  while (source === 'dependency' && step.dependencies[0]) {
    [step] = step.dependencies;
    source = settlementOf(run.state, step.name)?.attempt?.data.output_source;
  }
  return source === 'run_params' ? PARAMS : step.name;
}

const placeOf = (run: RunContext, path: Path): Place | undefined =>
  path.root === 'params' || path.root === 'output'
    ? { origin: path.root === 'params' ? PARAMS : originOf(run, path.step), keys: path.keys }
    : undefined;

const outputMapOf = (run: RunContext, origin: Origin) =>
  origin === PARAMS ? undefined : run.step(origin).outputMap;

/**
 * The same change, to what `map` built the value from. Which operand of a formula was wrong cannot be known, so a
 * raised result counts as raising every number in them in proportion.
 */
function earlierChanges(run: RunContext, map: InputMap | undefined, { keys, value, rise }: Change): Change[] {
  const source = new Map(map).get(keys[0] ?? '');
  if (source?.kind === 'path' || source?.kind === 'first')
    return source.paths.flatMap(({ path }) => {
      const place = placeOf(run, path);
      return place ? { ...place, keys: [...place.keys, ...keys.slice(1)], value, rise } : [];
    });
  if (source?.kind !== 'expr' || !(rise > 0)) return [];
  const was = asNumber(value) - rise;
  function raised(operand: Json): Json {
    if (typeof operand === 'number') return operand + (was > 0 ? (operand * rise) / was : rise);
    if (Array.isArray(operand)) return operand.map(raised);
    if (!isJsonObject(operand)) return operand;
    return Object.fromEntries(Object.entries(operand).map(([key, inner]) => [key, raised(inner)]));
  }
  return source.expr.paths.flatMap((path) => {
    const [place, operand] = [placeOf(run, path), readPath(path, scopeOf(run))];
    if (!place || operand === undefined) return [];
    const value = raised(operand);
    return { ...place, value, rise: typeof operand === 'number' ? asNumber(value) - operand : rise };
  });
}

/** The corrections, at each place that their values were taken from. */
function changesOf(run: RunContext, step: Step, gate: Gate, values: JsonObject): Change[] {
  const original = asMap(gate.preview.value);
  const takesParams = step.asksFirst && !step.inputMap && step.dependencies.length === 0;
  const origin = takesParams ? PARAMS : originOf(run, step.name, gate.attempt);
  const changes = Object.entries(values).map(
    ([field, value]): Change => ({
      origin,
      keys: [field],
      value,
      rise: asNumber(value) - asNumber(own(original, field)),
    }),
  );
  const seen = new Set<string>();
  for (const change of changes) {
    const map =
      step.asksFirst && change.origin === step.name ? step.inputMap : outputMapOf(run, change.origin);
    for (const earlier of earlierChanges(run, map, change)) {
      const id = JSON.stringify([earlier.origin, earlier.keys]);
      if (!seen.has(id)) changes.push(earlier);
      seen.add(id);
    }
  }
  return changes;
}

/** Adds what the steps that have computed from the old values would have given. */
function withResults(run: RunContext, given: Change[]): Change[] {
  const changes = [...given];
  const computing = run.workflow.graph.filter(({ outputMap }) => outputMap);
  // A step has more ancestors than any of them, so this is the order in which they ran.
  for (const step of computing.sort((a, b) => Number(a.ancestors - b.ancestors))) {
    if (!readsAny(run, step, changes)) continue;
    const scope = scopeOf(run, new Task(step));
    const build = (from: Scope) => buildInput(step.outputMap ?? [], from).input;
    const [before, after] = [build(scope), build(changedScope(run, scope, changes))];
    for (const key of differences(after, before)) {
      const value = own(after, key) ?? null;
      // What the approver wrote comes last, and so stands.
      changes.unshift({
        origin: step.name,
        keys: [key],
        value,
        rise: asNumber(value) - asNumber(own(before, key)),
      });
    }
  }
  return changes;
}

const readsAny = (run: RunContext, { outputMap = [] }: Step, changes: Change[]): boolean =>
  inputMapPaths(outputMap).some(({ path }) => changes.some((change) => leadsTo(run, path, change)));

function leadsTo(run: RunContext, path: Path, { origin, keys }: Change): boolean {
  const place = placeOf(run, path);
  return place?.origin === origin && place.keys.every((key, depth) => key === (keys[depth] ?? key));
}

function withValueAt(whole: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  if (key === undefined) return value;
  if (Array.isArray(whole))
    return whole.map((item, index) => (String(index) === key ? withValueAt(item, rest, value) : item));
  const map = isJsonObject(whole) ? whole : {};
  return { ...map, [key]: withValueAt(own(map, key), rest, value) };
}

function changedScope(run: RunContext, scope: Scope, changes: Change[]): Scope {
  const changed = (origin: Origin, whole: Json) =>
    changes
      .filter((change) => change.origin === origin)
      .reduce((result, { keys, value }) => withValueAt(result, keys, value), whole);
  return {
    ...scope,
    params: () => asMap(changed(PARAMS, scope.params())),
    output(step) {
      const output = scope.output(step);
      return output === undefined ? undefined : changed(originOf(run, step), output);
    },
  };
}

const asNumber = (value?: Json) =>
  typeof value === 'number' || typeof value === 'string' ? Number(value) : NaN;

/** Whether a guard would stop the run, or a step on the way to a check would run. */
function applies({ workflow }: RunContext, step: Step, scope: Scope): boolean {
  const holds = (field: 'when' | 'abort_unless') =>
    judgeField(workflow.definition, step, field, scope).every(({ passed }) => passed);
  return holds('when') && !(step.kind === 'guard' && holds('abort_unless'));
}

/** Whether a gate that has been passed, or still may be, shows the value that a change replaces. */
function shows(run: RunContext, step: Step, change: Change): boolean {
  const settlement = settlementOf(run.state, step.name);
  if (!step.gated || (settlement && (settlement.status !== 'completed' || dissentIn(step, settlement))))
    return false;
  const stage = stageOf(run.state, step.name);
  const attempt = stage.name === 'at_gate' ? stage.gate.attempt : settlement?.attempt;
  if (originOf(run, step.name, attempt) === change.origin && !step.asksFirst) return true;
  return templatePaths(step.gateMessage ?? []).some((path) => leadsTo(run, path, change));
}

/** A check that will never see these values, and either would not let them by or approves a smaller number. */
export function evadedCheck(run: RunContext, gate: Gate, values: JsonObject): Step | undefined {
  const gated = run.step(gate.opened.data.step);
  const changes = withResults(run, changesOf(run, gated, gate, values));
  // A gate for smaller amounts has nothing to add to this one.
  const unlowered = changes.filter(({ rise }) => !(rise < 0));
  const raised = changes.filter(({ value, rise }) => typeof value === 'number' && rise > 0);
  return run.workflow.graph.find((step) => {
    if (!step.leadsToCheck || step === gated || step.follows(gated)) return false;
    if (raised.some((change) => shows(run, step, change))) return true;
    // It has yet to compute, and will do so from the old value.
    if (!settlementOf(run.state, step.name) && readsAny(run, step, raised)) return true;
    const scope = scopeOf(run, new Task(step));
    const after = changedScope(run, scope, step.kind === 'guard' ? changes : unlowered);
    return applies(run, step, after) && !applies(run, step, scope);
  });
}
