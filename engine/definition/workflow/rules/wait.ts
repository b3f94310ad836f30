import { quote, quoteList } from '../../../base/wording.ts';
import type { Ancestry } from '../ancestry.ts';
import { eventOf, isGated } from '../defaults.ts';
import { type DraftStep, uses } from '../draft.ts';

const FOR_CALLS = [
  'handler',
  'uses_service',
  'service_method',
  'operation',
  'input_map',
  'idempotency_key',
  'retry',
] as const;

export function checkWait(step: DraftStep): void {
  const { place, fields } = step;
  const { wait } = fields;
  if (!wait || !uses(step, 'wait')) return;
  const stray = FOR_CALLS.filter((key) => fields[key] !== undefined);
  const [first] = stray;
  if (first) {
    place
      .at(first)
      .refuse(
        `A step with 'wait' calls nothing, so it cannot have ${quoteList(stray)}. Do the work in a step that depends on this one.`,
      );
  }
  if ('seconds' in wait && fields.input_schema !== undefined && !isGated(fields)) {
    place
      .at('input_schema')
      .refuse(
        "'input_schema' has nothing to check, since 'wait.seconds' takes no input. Remove it, or wait for an 'event'.",
      );
  }
  if (fields.timeout_seconds !== undefined) {
    const fix = 'event' in wait ? "Move it inside 'wait'." : "Remove it: 'wait.seconds' sets the time.";
    place
      .at('timeout_seconds')
      .refuse(`'timeout_seconds' limits a call, and a step with 'wait' makes none. ${fix}`);
  }
}

/** Every step that waits for an event gets it, so a later wait for the same name holds nothing back. */
export function noteSharedEvents(steps: DraftStep[], ancestry: Ancestry): void {
  const waits = steps.filter(({ fields }) => eventOf(fields.wait) !== undefined);
  for (const { name, fields, place } of waits) {
    const earlier = waits.find(
      (other) => eventOf(other.fields.wait) === eventOf(fields.wait) && ancestry.isAncestor(other.name, name),
    );
    if (!earlier) continue;
    place
      .at('wait', 'event')
      .note(
        `This will not wait: it gets the same event that ${quote(earlier.name)} had. To wait for another, give that its own name, or use one wait with 'repeat'.`,
      );
  }
}
