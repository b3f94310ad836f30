import { quote, quoteList } from '../../../base/wording.ts';
import { ExpressionError } from '../../../language/expression/expression-error.ts';
import type { Path } from '../../../language/expression/scope.ts';
import type { Ancestry } from '../ancestry.ts';
import { lacks } from '../draft.ts';
import type { Place } from '../place.ts';
import type { Choices } from './comparisons.ts';
import { type Loops, refusesLoopPath } from './loops.ts';
import { checkPath, type Readable } from './paths.ts';

/** A step whose expressions are being checked, and what is around it. */
export interface Reader extends Readable {
  ancestry: Ancestry;
  choices: Choices;
  loops: Loops;
  /** What has settled by the time of reading, beyond the step's ancestors. */
  alsoSettled?: 'itself' | 'every step';
  /** Filled in as they are checked. */
  uses: Use[];
}

/** One place at which a step reads a path. */
export interface Use {
  path: Path;
  place: Place;
  /** The paths that it is compared or shown with, or that are tried before it. */
  beside: Path[];
  /** The text of the `$expr` that it is in. */
  formula?: string;
}

/** What `parse` gives, unless it finds a fault, which is refused at `place`. */
export function parsed<T>(place: Place, parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const { keyPath = [], message, code } = error;
    const at = place.at(...keyPath);
    return at.refuse(`${at.name}: ${message}${code && !message.includes(code) ? ` (${code})` : ''}`, {
      code,
    });
  }
}

export const isItemPath = ({ root }: Path): boolean => root === 'item' || root === 'item_index';

/** Checks a path. Gives a complaint if it reads a step that may not have run; the caller knows how grave that is. */
export function checkOrder(path: Path, place: Place, reader: Reader): string | undefined {
  const { step, ancestry, alsoSettled } = reader;
  if (isItemPath(path) && lacks(step, 'for_each')) {
    return place.refuse(
      `In ${place.name}, ${quote(path.text)} reads an item of a list, but this step does not run over one. Add 'for_each', or correct the path.`,
    );
  }
  const read = checkPath(path, place, reader);
  const isSound = path.root === 'pass' || (read && !place.flawed);
  if (isSound && refusesLoopPath(path, place, step, reader.loops)) return undefined;
  if (!read || path.root === 'previous' || ancestry.isAncestor(read.name, step.name)) return undefined;
  if (alsoSettled === 'itself' && read.name === step.name) return undefined;
  if (alsoSettled === 'every step') {
    if (read.fields.execution !== 'finalizer') return undefined;
    return `In ${place.name}, ${quote(path.text)} reads the finalizer ${quote(read.name)}, which runs only once the result is known. Read another step.`;
  }
  const { depends_on: links = [] } = step.fields;
  const inLoop = reader.loops?.has(step.name) && reader.loops.get(step.name) === reader.loops.get(read.name);
  const fix = inLoop
    ? `For its output in the pass before, read ${quote(`context.previous.${read.name}`)}.`
    : read === step
      ? 'Read an earlier step.'
      : `Add ${quote(read.name)} to it.`;
  return `In ${place.name}, ${quote(path.text)} reads ${quote(read.name)}, which is not an ancestor of this step and may not have run. Its 'depends_on' is [${quoteList(links)}]. ${fix}`;
}

/** For a path on which a decision or a call rests. */
export function checkDataPath(
  path: Path,
  place: Place,
  reader: Reader,
  beside: Path[] = [],
  formula?: string,
): void {
  reader.uses.push({ path, place, beside, formula });
  const complaint = checkOrder(path, place, reader);
  if (complaint) place.refuse(complaint);
}

/** For the paths of one condition or template. */
export function checkDataPaths(paths: Path[], place: Place, reader: Reader): void {
  for (const path of paths) checkDataPath(path, place, reader, paths);
}
