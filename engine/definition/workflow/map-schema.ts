import type { Json, JsonObject } from '../../base/json.ts';
import { remembered } from '../../base/remembered.ts';
import type { Node } from '../../language/expression/cel/tree.ts';
import { ExpressionError } from '../../language/expression/expression-error.ts';
import { parseInputMap, type Source } from '../../language/expression/input-map-syntax.ts';

/** All that an expression can give, if it only chooses among constants. */
function resultsOf(node: Node): Json[] | undefined {
  if (node.kind === 'literal') return [node.json];
  const [yes, no] = node.kind === 'choose' ? [resultsOf(node.yes), resultsOf(node.no)] : [];
  return yes && no && [...yes, ...no];
}

function schemaOf(source: Source): JsonObject {
  if (source.kind === 'map') {
    const properties = Object.fromEntries(source.map.map(([key, inner]) => [key, schemaOf(inner)]));
    return { additionalProperties: false, required: Object.keys(properties), properties };
  }
  const results = source.kind === 'expr' && resultsOf(source.expr.tree);
  return results ? { enum: results } : {};
}

/** What an input map shows of the value that it builds. One that is refused shows nothing. */
export const mapSchema = remembered((map: JsonObject): JsonObject => {
  try {
    return schemaOf({ kind: 'map', map: parseInputMap(map) });
  } catch (error) {
    if (error instanceof ExpressionError) return {};
    throw error;
  }
});
