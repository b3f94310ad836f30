import { remembered } from '../../../base/remembered.ts';
import { quote } from '../../../base/wording.ts';
import { inputMapLeaves, inputMapPaths } from '../../../language/expression/input-map.ts';
import type { Source } from '../../../language/expression/input-map-syntax.ts';
import { joinPath } from '../../../language/expression/path.ts';
import type { Path } from '../../../language/expression/scope.ts';
import type { DraftStep } from '../draft.ts';
import type { Declarations } from '../path-schemas.ts';
import type { Handovers } from './handovers.ts';
import type { Use } from './reading.ts';

export type DataPath = Extract<Path, { root: 'params' | 'output' }>;
export type DataUse = Use & { path: DataPath };

/** A gate with a form. */
export interface Gate {
  step: DraftStep;
  fields: string[];
  /** What is read after it. */
  later: DataUse[];
  handovers: Handovers;
  declarations: Declarations;
}

export const isData = (path: Path): path is DataPath => path.root === 'params' || path.root === 'output';

export const outputOf = ({ name }: DraftStep, ...keys: string[]): DataPath => ({
  text: joinPath([name, ...keys]),
  root: 'output',
  step: name,
  keys,
});

export function refuse({ place, path }: Use, problem: string): void {
  if (!place.flawed)
    place.refuse(`In ${place.name}, ${quote(path.text)} ${problem}`, { code: 'UNCORRECTED_VALUE_READ' });
}

/** Adds what these values were worked out from, since a sum of an uncorrected value is uncorrected too. */
export function withOperands(uses: Use[], { step, fields, handovers }: Omit<Gate, 'later'>): DataUse[] {
  const reviewed = handovers.computed(outputOf(step))?.step;
  const all = [...uses];
  const seen = new Set<Source>();
  for (const { path } of all) {
    const maker = handovers.computed(path);
    if (!maker) continue;
    const corrected = maker.step === reviewed ? fields : [];
    for (const [key, source] of maker.map) {
      if (seen.has(source) || corrected.includes(key)) continue;
      seen.add(source);
      for (const leaf of inputMapLeaves([[key, source]])) {
        const read = inputMapPaths([[key, leaf]]);
        const formula = leaf.kind === 'expr' ? leaf.expr.text : undefined;
        const beside = read.map(({ path }) => path);
        for (const { path, keyPath } of read)
          all.push({ path, place: maker.step.place.at('input_map', ...keyPath), beside, formula });
      }
    }
  }
  return all.filter((use): use is DataUse => isData(use.path));
}

/** Gives, for the paths beside a use, the keys that they read of the gate's output. Many uses share one list. */
export const keysReadFrom = ({ step, handovers }: Gate) =>
  remembered(
    (paths: Path[]) =>
      new Set(
        paths.flatMap((path) =>
          isData(path) && handovers.comesThrough(path, step.name) ? path.keys.slice(0, 1) : [],
        ),
      ),
  );
