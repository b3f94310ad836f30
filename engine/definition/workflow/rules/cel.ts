import { quote } from '../../../base/wording.ts';
import { comparisonsIn } from '../../../language/expression/cel/comparisons.ts';
import type { Expr } from '../../../language/expression/cel/tree.ts';
import type { Path } from '../../../language/expression/scope.ts';
import { isLost } from '../draft.ts';
import type { Place } from '../place.ts';
import { checkChoiceTest } from './comparisons.ts';
import { checkOperands } from './operands.ts';
import { checkPath } from './paths.ts';
import { checkDataPath, type Reader } from './reading.ts';

/** Holds an expression's paths and comparisons to the rules of plain ones. It stops at the first fault. */
export function checkExpr(expr: Expr, place: Place, reader: Reader): void {
  for (const path of expr.paths) {
    const slip = place.flawed ? undefined : slipIn(path, expr, reader);
    if (slip) place.refuse(`In ${place.name}, ${slip}`);
  }
  for (const path of expr.paths) if (!place.flawed) checkDataPath(path, place, reader, expr.paths, expr.text);
  for (const path of expr.itemFields) if (!place.flawed) checkPath(path, place, reader);
  for (const comparison of comparisonsIn(expr)) {
    if (!place.flawed) checkChoiceTest(comparison, place, reader.choices);
    checkOperands(comparison, place, reader);
  }
}

/** What was probably meant by a name that is no step's, if not a step. */
function slipIn(path: Path, { text, paths }: Expr, { draft }: Reader): string | undefined {
  if (path.root !== 'output' || draft.steps.has(path.step) || isLost(draft, path.step)) return undefined;
  if (path.step === 'params' || path.step === 'item')
    return `${quote(path.text)} is not a path. Write ${quote(`${path.step === 'item' ? 'context' : 'run'}.${path.text}`)}.`;
  if (path.keys.length > 0 || path.text !== path.step) return undefined;
  const left = paths.find((other) => text.includes(`${other.text}-${path.text}`));
  if (!left)
    return `${quote(path.text)} names no step. Quote it if it is text, or write a path: '<step>.${path.text}' or 'run.params.${path.text}'.`;
  const indexed = left.text.replace(/\.([^.]+)$/, (_, key) => `['${key}-${path.text}']`);
  return `${quote(`${left.text}-${path.text}`)} is a subtraction. For a field with '-' in its name, write ${indexed}.`;
}
