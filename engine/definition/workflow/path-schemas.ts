import type { JsonObject } from '../../base/json.ts';
import { quote } from '../../base/wording.ts';
import { itemsPath } from '../../language/expression/path.ts';
import type { Path } from '../../language/expression/scope.ts';
import { type Field, fieldAt, isDeclared, isIndex } from '../../language/schema/fields.ts';
import type { JsonSchema } from '../../language/schema/schema-object.ts';
import { computes, makesCall } from './choices.ts';
import { isGated } from './defaults.ts';
import type { StepDefinition } from './definition.ts';
import { formFields } from './form.ts';
import { mapSchema } from './map-schema.ts';

/** What a workflow declares of its data. The loader leaves out the parts that it has refused. */
export interface Declarations {
  params: JsonSchema | undefined;
  step(name: string): StepDefinition | undefined;
}

/** What one schema says of a path. */
export interface PathSchema extends Field {
  /** What a message calls the schema. */
  owner: string;
  /** Fields that the engine puts beside the schema's own. */
  added: string[];
}

const closed = (properties: JsonObject, optional?: string): JsonObject => ({
  additionalProperties: false,
  required: Object.keys(properties).filter((key) => key !== optional),
  properties,
});

const TEXT = { type: 'string' };
const FLAG = { type: 'boolean' };
const COUNT = { type: 'integer' };

export const GATE_FIELDS = ['choice', 'gate_comment'];
const GATE_OUTPUT = closed({ choice: TEXT, gate_comment: TEXT }, 'gate_comment');

const SETTLEMENT = closed(
  {
    failed: FLAG,
    settled_by_default: FLAG,
    validation_rejections: COUNT,
    error: closed({ code: TEXT, message: TEXT }),
    answered_by: { type: 'array', items: TEXT },
  },
  'error',
);

const LIST_OUTPUT = closed({
  results: { type: 'array' },
  errors: { type: 'array', items: closed({ item_index: COUNT, code: TEXT, message: TEXT }) },
});

/** How many steps that only hand on an output are looked through. It also ends the search in a cycle. */
const MOST_HANDOVERS = 16;

const under = (schema: JsonSchema, keys: string[], owner: string, added: string[] = []): PathSchema => ({
  ...fieldAt(schema, keys),
  owner,
  added,
});

/** The schemas that the value at a path is known to fit, as the step `reader` sees it. */
export function pathSchemas(path: Path, reader: StepDefinition, file: Declarations): PathSchema[] {
  switch (path.root) {
    case 'params':
      return paramsSchemas(path.keys, file);
    case 'output':
      return outputSchemas(path.step, path.keys, file);
    case 'previous':
      return outputSchemas(path.of, path.keys, file);
    case 'pass':
      return [under(COUNT, [], 'a loop')];
    case 'settlement':
      return [under(SETTLEMENT, path.keys, "'$settlement'")];
    case 'item': {
      const list = reader.for_each && itemsPath(reader.for_each.items);
      if (list?.root !== 'params' && list?.root !== 'output') return [];
      // The list's own path is checked where it is written, and an item that is being worked on is there.
      return pathSchemas({ ...list, keys: [...list.keys, '0', ...path.keys] }, reader, file).map(
        (schema) => ({
          ...schema,
          levels: schema.levels.slice(schema.levels.length - path.keys.length),
          added: [],
        }),
      );
    }
    default:
      return [];
  }
}

/** The form whose fields are keys of a step's output. With `before` they are keys of its input instead. */
const outputForm = (step: StepDefinition | undefined) =>
  step && isGated(step) && !step.gate?.before ? step.gate?.form : undefined;

const fieldsOfGate = (step: StepDefinition | undefined): string[] => [
  ...GATE_FIELDS,
  ...formFields(outputForm(step) ?? true),
];

/** For a gated step with no schema, of whose output only the gate's fields are known. */
export const gateSchema = (
  { step, keys }: { step: string; keys: string[] },
  file: Declarations,
): PathSchema => under(true, keys, `the gate of ${quote(step)}`, fieldsOfGate(file.step(step)));

/** The schemas of the value that a step's gate shows, before any correction. */
export function reviewedSchemas(name: string, keys: string[], file: Declarations): PathSchema[] {
  const step = file.step(name);
  if (!step?.gate?.before) return step ? workSchemas(name, step, keys, file, [], 0) : [];
  const takesParams = step.input_schema === undefined && !step.input_map && !step.depends_on?.length;
  return takesParams ? paramsSchemas(keys, file) : inputSchemas(name, step, keys);
}

const inputSchemas = (name: string, { input_schema }: StepDefinition, keys: string[], added?: string[]) =>
  input_schema === undefined
    ? []
    : [under(input_schema, keys, `the 'input_schema' of ${quote(name)}`, added)];

const paramsSchemas = (keys: string[], { params }: Declarations, added?: string[]): PathSchema[] =>
  params === undefined ? [] : [under(params, keys, "'params_schema'", added)];

/** `addedLater` has the fields of the gates that the output is handed on through. */
function outputSchemas(
  name: string,
  keys: string[],
  file: Declarations,
  addedLater: string[] = [],
  handovers = 0,
): PathSchema[] {
  const step = file.step(name);
  if (!step || handovers > MOST_HANDOVERS) return [];
  const [first = ''] = keys;
  const added = isGated(step) ? [...new Set([...addedLater, ...fieldsOfGate(step)])] : addedLater;
  if (added.length > 0 && GATE_FIELDS.includes(first))
    return [under(GATE_OUTPUT, keys, `the output of ${quote(name)}`)];
  const own = workSchemas(name, step, keys, file, added, handovers);
  const form = outputForm(step);
  if (form === undefined || !formFields(form).includes(first)) return own;
  const ofForm = under(form, keys, `the 'form' of ${quote(name)}`);
  // An approver may leave a field as it is. That does not make it optional in an output of which nothing is known.
  if (own.length === 0 && ofForm.levels[0]) ofForm.levels[0].known = 'required';
  return [...own.filter(({ levels }) => levels[0]?.known), ofForm];
}

/** The schemas of what a step's work gives, before its gate adds to it. */
function workSchemas(
  name: string,
  step: StepDefinition,
  keys: string[],
  file: Declarations,
  added: string[],
  handovers: number,
): PathSchema[] {
  const output = `the output of ${quote(name)}`;
  const [first = '', index = '', ...inResult] = keys;
  if (step.for_each) {
    if (first === 'results' && isIndex(index)) return answerSchemas(name, step, inResult, []);
    return [under(LIST_OUTPUT, keys, `${output}, which has 'for_each',`, added)];
  }
  if (step.wait && 'seconds' in step.wait)
    return [under(closed({}), keys, `${output}, which only waits,`, added)];
  if (computes(step)) {
    const built = under(
      mapSchema(step.input_map ?? {}),
      keys,
      `the 'input_map' of ${quote(name)}, which is its output,`,
      added,
    );
    // A key of the map can hold anything, so it must not count as a field that a schema allows to be null.
    const saysNothing = isDeclared(built) && !built.parts.some((part) => part.enum);
    return [...inputSchemas(name, step, keys, added), ...(saysNothing ? [] : [built])];
  }
  if (!handsOn(step)) return answerSchemas(name, step, keys, added);
  const [dependency, ...others] = step.depends_on ?? [];
  if (dependency === undefined) return paramsSchemas(keys, file, added);
  return others.length > 0 ? [] : outputSchemas(dependency, keys, file, added, handovers + 1);
}

/** Whether its output is sure to be that of its one dependency, or the params. A caller may supply a checked input. */
const handsOn = (step: StepDefinition): boolean =>
  step.execution === 'auto' &&
  (step.trigger_rule ?? 'all_success') === 'all_success' &&
  !makesCall(step) &&
  [step.wait, step.input_schema].every((field) => field === undefined);

/** An answer or an event is the step's output, unless a handler makes another of it. */
function answerSchemas(name: string, step: StepDefinition, keys: string[], added: string[]): PathSchema[] {
  if ((step.execution !== 'agent' && !step.wait) || step.handler !== undefined) return [];
  return (['output_schema', 'input_schema'] as const).flatMap((key) => {
    const schema = step[key];
    return schema === undefined ? [] : under(schema, keys, `the '${key}' of ${quote(name)}`, added);
  });
}
