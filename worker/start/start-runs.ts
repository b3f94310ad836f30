import type { Env } from '../../durable-objects/base/env.ts';
import { jsonBytes } from '../../engine/base/json.ts';
import type { Envelope, NextAction } from '../../engine/views/reply/envelope.ts';
import { failure } from '../operations/failure.ts';
import { type Started, type StartItem, type StartOptions, startRun } from './start-run.ts';

const PARALLEL_STARTS = 16;

/** A long prompt, repeated for a thousand runs, would not fit in an isolate. */
const NEXT_ACTIONS_BYTES = 4 * 1024 * 1024;

type NumberedItem = StartItem & { index: number };

const readRunInstead = ({ run_id }: Envelope): NextAction => ({
  instruction: { tool: 'get_run_state', call_with: { run_id } },
  human_readable: "Call get_run_state for this run's steps.",
});

/** Items with one key or one subject share a queue, so that the first gets the run, or the first place in line. */
function inQueues({ workflow }: StartOptions, items: StartItem[]): Iterable<NumberedItem[]> {
  const byKey = new Map<string | number, NumberedItem[]>();
  const bySubject = new Map<string | number, NumberedItem[]>();
  for (const [index, item] of items.entries()) {
    const [key, subject] = [item.key ?? index, workflow.subjectOf(item.params) ?? index];
    const queue = byKey.get(key) ?? bySubject.get(subject) ?? [];
    queue.push({ ...item, index });
    byKey.set(key, queue);
    if (!bySubject.has(subject)) bySubject.set(subject, queue);
  }
  return new Set(byKey.values()).values();
}

/** Starts several at a time. An item's failure is its own result, so that it hides no run that did start. */
export async function startRuns(
  env: Env,
  options: StartOptions,
  items: StartItem[],
): Promise<(NumberedItem & Started)[]> {
  const results: (NumberedItem & Started)[] = [];
  const queues = inQueues(options, items);
  let room = NEXT_ACTIONS_BYTES;

  // Every worker draws from the one iterator.
  async function work() {
    for (const queue of queues) {
      for (const item of queue) {
        const started = await startRun(env, options, item).catch((error) => failure(options.command, error));
        const { reply } = started;
        room -= jsonBytes(reply.next_actions);
        if (room < 0 && reply.next_actions.length > 0) reply.next_actions = [readRunInstead(reply)];
        results[item.index] = { ...item, ...started };
      }
    }
  }
  await Promise.all(Array.from({ length: PARALLEL_STARTS }, work));
  return results;
}
