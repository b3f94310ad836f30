import { quote } from '../../../base/wording.ts';
import type { Condition } from '../../../language/expression/condition.ts';
import { joinPath } from '../../../language/expression/path.ts';
import { isDeclared } from '../../../language/schema/fields.ts';
import type { Ancestry } from '../ancestry.ts';
import { computes, isStopChoice } from '../choices.ts';
import { isGated } from '../defaults.ts';
import type { Draft, DraftStep } from '../draft.ts';
import { formFields } from '../form.ts';
import { pathSchemas, reviewedSchemas } from '../path-schemas.ts';
import { literalOf } from './comparisons.ts';
import { checkInputSources, checkOwnInput } from './corrected-input.ts';
import {
  type DataPath,
  type DataUse,
  type Gate,
  isData,
  keysReadFrom,
  outputOf,
  refuse,
  withOperands,
} from './correcting-gate.ts';
import { declarationsOf } from './declarations.ts';
import type { FileReads } from './expressions.ts';
import { Handovers } from './handovers.ts';
import type { Use } from './reading.ts';

// An approver's correction changes only the gate's own output, or with `before` its input. Every other copy of the
// value stays as it was, and a step that went on to read one would pay what the approver had struck out.

/** It needs a workflow with no errors. */
export function checkCorrections(draft: Draft, ancestry: Ancestry, { byStep, ofOutput }: FileReads): void {
  const gates = [...draft.steps.values()].filter(
    ({ fields }) => isGated(fields) && fields.gate?.form !== undefined,
  );
  if (gates.length === 0) return;
  const file = { handovers: new Handovers(draft, ancestry), declarations: declarationsOf(draft) };
  const senders = [...draft.steps.values()].filter(({ fields }) => !computes(fields));
  for (const step of gates) {
    if (draft.place.findings.errors.full) return;
    const followers = [...byStep].filter(
      ([name, { when }]) => ancestry.isAncestor(step.name, name) && !needsStop(when, step),
    );
    const uses = [
      ...(byStep.get(step.name)?.usesAfter ?? []),
      ...followers.flatMap(([, { uses, usesAfter }]) => [...uses, ...usesAfter]),
      ...ofOutput,
    ];
    const form = { step, fields: formFields(step.fields.gate?.form ?? true), ...file };
    const gate = { ...form, later: withOperands(uses, form) };
    if (step.fields.gate?.before) {
      checkOwnInput(gate);
      checkInputSources(gate, step);
      continue;
    }
    checkEarlierCopies(gate);
    const maker = file.handovers.computed(outputOf(step));
    if (maker) checkInputSources(gate, maker.step);
    const unread = unreadFields(gate);
    if (unread.length === 0) continue;
    checkNamesakes(gate, unread, ancestry);
    const isBeside = (name: string) =>
      name !== step.name && !ancestry.isAncestor(name, step.name) && !ancestry.isAncestor(step.name, name);
    checkSentBeside(
      gate,
      unread,
      withOperands(
        senders.flatMap(({ name }) => (isBeside(name) && byStep.get(name)?.uses.filter(isSent)) || []),
        form,
      ),
    );
  }
}

/** What was refused has no approved value. */
const needsStop = (when: Condition[][], { name, fields }: DraftStep) =>
  when.some((alternatives) =>
    alternatives.every(
      (test) =>
        test.left.text === `${name}.choice` &&
        test.comparison?.operator === '==' &&
        isStopChoice(String(literalOf(test)), fields.gate),
    ),
  );

const IN_CONDITION = /^'(?:when|preconditions|abort_unless|repeat)\b/;

const forMap = (path: DataPath) =>
  joinPath([
    ...(path.root === 'params' ? ['run', 'params'] : ['context', 'resources', path.step]),
    ...path.keys,
  ]);

/** For where the gate's output may lack the value. */
const withFallback = (corrected: DataPath, { path, place }: DataUse) =>
  IN_CONDITION.test(place.name)
    ? `{ $expr: has(${corrected.text}) ? … : … }`
    : `{ $first: [${forMap(corrected)}, ${forMap({ ...path, keys: path.keys.length > 0 ? path.keys : corrected.keys })}] }`;

/** A gate that hands on a value corrects only its own copy. */
function checkEarlierCopies(gate: Gate): void {
  const { step, later, handovers, declarations } = gate;
  const origin = handovers.originOf(outputOf(step));
  const stale = later.filter(
    ({ path }) => handovers.originOf(path) === origin && !handovers.comesThrough(path, step.name),
  );
  if (stale.length === 0) return;
  const fields = new Set(gate.fields);
  // A field that the value's schema does not know is an addition, and the whole value is as good without it.
  const heldField = gate.fields.find((field) => {
    const schemas = reviewedSchemas(step.name, [field], declarations);
    return (
      schemas.some(isDeclared) ||
      schemas.every(({ levels }) => !levels[0]?.within.some((part) => part.properties))
    );
  });
  const readBeside = keysReadFrom(gate);
  for (const use of stale) {
    const [key] = use.path.keys;
    const field = key ?? heldField;
    if (field === undefined || !fields.has(field) || (key !== undefined && readBeside(use.beside).has(key)))
      continue;
    const corrected = outputOf(step, ...use.path.keys);
    const fix = `Read ${quote(IN_CONDITION.test(use.place.name) ? corrected.text : forMap(corrected))}`;
    const orElse = step.fields.when
      ? `, or since the gate may be skipped, ${withFallback(corrected, use)}`
      : '';
    refuse(
      use,
      `reads ${quote(field)} as it was before the gate of ${quote(step.name)}, whose form can correct it. ${fix}${orElse}.`,
    );
  }
}

function unreadFields({ step, fields, later, handovers }: Gate): string[] {
  const own = later.filter(({ path }) => handovers.comesThrough(path, step.name));
  const read = new Set(own.map(({ path }) => path.keys[0]));
  return read.has(undefined) ? [] : fields.filter((field) => !read.has(field));
}

const isSent = ({ place }: Use) => place.name.startsWith("'input_map");

/** If the old value is sent and the new one never read, the step that sends it was meant to wait for the gate. */
function checkSentBeside({ step, handovers }: Gate, unread: string[], uses: Use[]): void {
  const origin = handovers.originOf(outputOf(step));
  for (const use of uses) {
    const { path } = use;
    const [field = ''] = isData(path) && handovers.originOf(path) === origin ? path.keys : [];
    if (!unread.includes(field)) continue;
    refuse(
      use,
      `is sent without waiting for the gate of ${quote(step.name)}, whose corrected ${quote(field)} no step reads. Add ${quote(step.name)} to 'depends_on', and read ${quote(forMap(outputOf(step, field)))}.`,
    );
  }
}

const TOP_LEVEL_KEY = /^'input_map\.([^.]+)(?:\.\$.*)?'$/;

/** A field that nothing reads, while another value of its name is read or sent, was meant to correct that one. */
function checkNamesakes(gate: Gate, unread: string[], ancestry: Ancestry): void {
  const { step, later, handovers, declarations } = gate;
  const additions = unread.filter(
    (field) => !reviewedSchemas(step.name, [field], declarations).some(isDeclared),
  );
  const heldBy = new Map<string | undefined, string | undefined>();
  function fieldIn(path: DataPath): string | undefined {
    if (path.keys.length > 0) return path.keys.at(-1);
    const origin = handovers.originOf(path);
    if (!heldBy.has(origin))
      heldBy.set(
        origin,
        additions.find((field) =>
          pathSchemas({ ...path, keys: [field] }, step.fields, declarations).some(isDeclared),
        ),
      );
    return heldBy.get(origin);
  }
  for (const use of later) {
    const { path } = use;
    const isEarlier =
      path.root === 'params' ||
      ancestry.isAncestor(path.step, step.name) ||
      handovers.comesThrough(path, step.name);
    const sentAs = TOP_LEVEL_KEY.exec(use.place.name)?.[1] ?? '';
    const field = isEarlier ? (unread.includes(sentAs) ? sentAs : fieldIn(path)) : undefined;
    if (field === undefined || !(isSent(use) ? unread : additions).includes(field)) continue;
    refuse(
      use,
      `is not changed by the field ${quote(field)} in the form of ${quote(step.name)}, which no step reads. A form corrects only a key of its own step's output, which a step that calls nothing hands on or computes. Name the field after that key, put the gate on the step that has the value, or write ${withFallback(outputOf(step, field), use)}. If the field is another one, rename it.`,
    );
  }
}
