import { type InputMap, parseInputMap, type Source } from '../../../language/expression/input-map-syntax.ts';
import type { Path } from '../../../language/expression/scope.ts';
import type { Ancestry } from '../ancestry.ts';
import { computes, doesWork } from '../choices.ts';
import type { Draft, DraftStep } from '../draft.ts';

/** Stands for the params where a step's name would. */
const PARAMS = 'run';

/** Which steps hold the same value, because they call nothing and hand on their one dependency's output or the params. */
export class Handovers {
  readonly #ancestry: Ancestry;
  /** For each step, the one that made its output, and the set of those that it has come through, itself included. */
  readonly #trails = new Map<string, { origin: string; through: bigint }>();
  readonly #computing = new Map<string | undefined, { step: DraftStep; map: Map<string, Source> }>();

  constructor({ steps }: Draft, ancestry: Ancestry) {
    this.#ancestry = ancestry;
    for (const step of ancestry.order.flatMap((each) => steps.get(each) ?? [])) {
      const { name, fields } = step;
      if (computes(fields))
        this.#computing.set(name, { step, map: new Map(parseInputMap(fields.input_map ?? {})) });
      const [from = PARAMS, ...others] = new Set(fields.depends_on);
      const handsOn = fields.execution === 'auto' && !doesWork(fields) && !fields.wait && !fields.for_each;
      const { origin = PARAMS, through = 0n } =
        handsOn && !computes(fields) && others.length === 0
          ? (this.#trails.get(from) ?? {})
          : { origin: name };
      this.#trails.set(name, { origin, through: through | ancestry.bitOf(name) });
    }
  }

  /** What made the value that a path leads into. */
  originOf(path: Path): string | undefined {
    if (path.root === 'params') return PARAMS;
    return path.root === 'output' ? this.#trails.get(path.step)?.origin : undefined;
  }

  /** If an `input_map` built the value that a path leads into: its step, and the entries that the path reads. */
  computed(path: Path): { step: DraftStep; map: InputMap } | undefined {
    const found = this.#computing.get(this.originOf(path));
    const [key] = 'keys' in path ? path.keys : [];
    if (!found || key === undefined) return found && { ...found, map: [...found.map] };
    const source = found.map.get(key);
    return source && { ...found, map: [[key, source]] };
  }

  /** Whether a path leads into this step's output, or a hand-on of it. */
  comesThrough(path: Path, step: string): boolean {
    const through = path.root === 'output' ? this.#trails.get(path.step)?.through : undefined;
    return ((through ?? 0n) & this.#ancestry.bitOf(step)) !== 0n;
  }
}
