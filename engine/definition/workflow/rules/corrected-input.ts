import { remembered } from '../../../base/remembered.ts';
import { quote } from '../../../base/wording.ts';
import type { Expr } from '../../../language/expression/cel/tree.ts';
import { type InputMap, parseInputMap, type Source } from '../../../language/expression/input-map-syntax.ts';
import type { Path } from '../../../language/expression/scope.ts';
import type { DraftStep } from '../draft.ts';
import { GATE_FIELDS } from '../path-schemas.ts';
import { type DataPath, type Gate, isData, keysReadFrom, refuse } from './correcting-gate.ts';

/** The paths whose values an entry of an input map sends, as they are or rescaled. */
function sourcesOf(source: Source): Path[] {
  if (source.kind === 'map') return source.map.flatMap(([, inner]) => sourcesOf(inner));
  if (source.kind !== 'expr') return 'paths' in source ? source.paths.map(({ path }) => path) : [];
  const { paths, pathOperators, tree } = source.expr;
  return paths.length === 1 && (tree.kind === 'path' || pathOperators.length > 0) ? paths : [];
}

const entriesOf = (map: InputMap, above: string[] = []): { keys: string[]; source: Source }[] =>
  map.flatMap(([key, source]) =>
    source.kind === 'map' ? entriesOf(source.map, [...above, key]) : { keys: [...above, key], source },
  );

/** A gate that asks first corrects only the top-level key of a field's name, so no other may send the same value. */
export function checkOwnInput({ step, fields, handovers }: Gate): void {
  const map = parseInputMap(step.fields.input_map ?? {});
  const idOf = (path: DataPath) => JSON.stringify([handovers.originOf(path), path.keys]);
  const named = new Set(map.map(([key]) => key));
  const fieldFrom = new Map(
    map.flatMap(([key, source]) =>
      fields.includes(key)
        ? sourcesOf(source)
            .filter(isData)
            .map((path) => [idOf(path), key] as const)
        : [],
    ),
  );
  const unmapped = new Set(fields.filter((field) => !named.has(field)));
  for (const { keys, source } of entriesOf(map.filter(([key]) => !fields.includes(key)))) {
    for (const path of sourcesOf(source).filter(isData)) {
      const field =
        fieldFrom.get(idOf(path)) ?? [keys.at(-1), path.keys.at(-1)].find((key = '') => unmapped.has(key));
      if (field === undefined) continue;
      refuse(
        { path, place: step.place.at('input_map', ...keys), beside: [] },
        `would be sent as it is, since the form's ${quote(field)} corrects only the top-level key of that name. Name the field after the key that it corrects, or move the form to a gate on an earlier step and read that.`,
      );
    }
  }
}

const readItsOutput = ({ name, fields }: DraftStep) =>
  fields.gate?.before
    ? `which the approver can correct before it is sent. Read the value from the output of ${quote(name)} if its call returns it, or move the form to a gate on an earlier step and read that.`
    : `which the approver can correct. Read it from the output of ${quote(name)}, in a step that follows it.`;

/** These entries, and those of the computing steps that they take their values from. */
function withEarlier(entries: Source[], { handovers }: Gate): Source[] {
  const all = new Set(entries);
  for (const entry of all)
    for (const path of sourcesOf(entry))
      for (const [, earlier] of handovers.computed(path)?.map ?? []) all.add(earlier);
  return [...all];
}

/** A gate corrects what the `input_map` of `maker` built, and not where that came from. */
export function checkInputSources(gate: Gate, maker: DraftStep): void {
  const { step, fields, later, handovers } = gate;
  const { input_map: map, depends_on: dependencies = [] } = maker.fields;
  const entries = new Map(map && parseInputMap(map));
  const readBeside = keysReadFrom(gate);
  for (const field of fields) {
    const entry = entries.get(field);
    const param: Path[] =
      map || dependencies.length > 0 ? [] : [{ text: field, root: 'params', keys: [field] }];
    const trail = withEarlier(entry ? [entry] : [], gate);
    for (const each of trail) if (each.kind === 'expr') checkRecomputed(gate, field, each.expr);
    for (const source of (entry ? trail.flatMap(sourcesOf) : param).filter(isData)) {
      for (const use of later) {
        const { path, beside } = use;
        const overlaps = source.keys.every((key, depth) => (path.keys[depth] ?? key) === key);
        if (
          !overlaps ||
          handovers.originOf(path) !== handovers.originOf(source) ||
          GATE_FIELDS.includes(path.keys[0] ?? '')
        )
          continue;
        // The output of a call may have the corrected value under any name.
        const isCorrected = (key: string) =>
          step.fields.gate?.before ? !GATE_FIELDS.includes(key) : key === field;
        if (path.keys.length > 0 && [...readBeside(beside)].some(isCorrected)) continue;
        refuse(use, `reads what ${quote(step.name)} took its ${quote(field)} from, ${readItsOutput(step)}`);
      }
    }
  }
}

const bare = (formula = '') => formula.replace(/\s|context\.resources\./g, '');

/** A field is worked out again, uncorrected, wherever just its several operands are read, or its one by the same formula. */
function checkRecomputed({ step, later, handovers }: Gate, field: string, { paths, text }: Expr): void {
  const idsOf = remembered(
    (paths: Path[]) =>
      new Set(paths.filter(isData).map((path) => JSON.stringify([handovers.originOf(path), path.keys]))),
  );
  const wanted = [...idsOf(paths)];
  if (wanted.length === 0) return;
  for (const use of later) {
    const found = idsOf(use.beside);
    const readsSame = found.size === wanted.length && wanted.every((id) => found.has(id));
    if (readsSame && (wanted.length > 1 || bare(use.formula).includes(bare(text))))
      refuse(use, `works out again the ${quote(field)} of ${quote(step.name)}, ${readItsOutput(step)}`);
  }
}
