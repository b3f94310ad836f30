import { assertShallow, fault } from '../../../base/errors/workflow-error.ts';
import type { JsonObject } from '../../../base/json.ts';
import { differences, jsonBytes, pick } from '../../../base/json.ts';
import { quote, quoteList } from '../../../base/wording.ts';
import { formFields } from '../../../definition/workflow/form.ts';
import { validator } from '../../../definition/workflow/step.ts';
import type { Validator } from '../../../language/schema/validate.ts';
import { compileSchema } from '../../../language/schema/validate.ts';
import type { Violation } from '../../../language/schema/violation.ts';
import { describeViolation } from '../../../language/schema/violation.ts';
import { asMap, reviewed } from '../../gate-result.ts';
import { sizeRefusal } from '../../record-size.ts';
import type { Run } from '../../run.ts';
import { settlementOf } from '../../state.ts';
import type { Gate } from '../../task-state.ts';
import { evadedCheck } from './evaded-check.ts';

/**
 * Checks the values that came with an answer. Gives all that would then differ from the step's own, or nothing if
 * they change nothing. An answer that does not let the work go on need not fill in the form.
 */
export function correctionsFrom(
  run: Run,
  gate: Gate,
  given: JsonObject = {},
  goesOn: boolean,
): JsonObject | undefined {
  const { step, form } = gate.opened.data;
  const refuse = (problem: string, errors?: Violation[]) =>
    fault(
      'VALIDATION_INPUT_SCHEMA',
      `The answer to the gate of step ${quote(step)} was not recorded: ${problem}`,
      { details: errors && { errors } },
    );
  const fields = form === undefined ? [] : formFields(form);
  const strays = Object.keys(given).filter((key) => !fields.includes(key));
  if (strays.length > 0)
    throw refuse(
      form === undefined
        ? 'it has no form, so it takes no values.'
        : `its form has no ${quoteList(strays)}, only ${quoteList(fields, 30)}.`,
    );
  if (form === undefined) return undefined;

  assertShallow('values', given);
  const [original, current] = [asMap(gate.preview.value), asMap(reviewed(gate))];
  const filled = { ...(goesOn && pick(current, fields)), ...given };
  const errors = compileSchema(form)(filled).filter(
    ({ keyword, instancePath }) => goesOn || keyword !== 'required' || instancePath !== '',
  );
  if (errors.length > 0)
    throw refuse(`the values do not fit its form: ${errors.map(describeViolation).join('; ')}`, errors);
  if (differences(given, current).length === 0) return undefined;

  const next = { ...current, ...given };
  const misfits = ownChecks(run, gate).flatMap((check) => {
    // An earlier gate's fields, and the form's new ones, are no part of what a closed schema describes.
    const known = new Set(check(original).map(describeViolation));
    const isAddition = ({ keyword, instancePath }: Violation) =>
      keyword === 'additionalProperties' && instancePath === '';
    return check(next).filter((error) => !isAddition(error) && !known.has(describeViolation(error)));
  });
  if (misfits.length > 0)
    throw refuse(
      `with these values the step would not fit its own schema: ${misfits.map(describeViolation).join('; ')}`,
      misfits,
    );
  const oversized = sizeRefusal(run, 'The corrected value', jsonBytes(next), 0);
  if (oversized) throw oversized;
  const corrected = pick(next, differences(pick(next, fields), original));
  const evaded = goesOn && evadedCheck(run, gate, corrected);
  if (evaded)
    throw refuse(
      `these values would have to pass ${quote(evaded.name)}, which sees only the original ones. Stop this run, and start one with them.`,
    );
  return corrected;
}

/** The checks that the value under review has passed, back through the steps that only handed it on. */
function ownChecks(run: Run, { opened, attempt }: Gate): Validator[] {
  let [step, source] = [run.step(opened.data.step), attempt.data.output_source];
  while (source === 'dependency' && step.dependencies[0]) {
    [step] = step.dependencies;
    source = settlementOf(run.state, step.name)?.attempt?.data.output_source;
  }
  if (source === 'run_params') return [validator(run.workflow.definition.params_schema) ?? []].flat();
  const isOwnValue =
    opened.data.before ||
    source === 'driven_step' ||
    step.outputMap !== undefined ||
    (!step.callsOut && step.work !== 'call' && step.work !== 'list');
  return isOwnValue ? [step.checkInput, step.checkOutput].filter((check) => check !== undefined) : [];
}
