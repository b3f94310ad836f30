import { constants } from 'node:os';

/** Under npm, one Ctrl-C arrives twice: from the terminal, and passed on. */
const ECHO_MS = 100;

let first: { signal: string; at: number } | undefined;

/**
 * Has Ctrl-C and SIGTERM end the process once `finish` is done, or at a second signal. It replaces the earlier
 * listeners, among them Miniflare's, which exit at once.
 */
export function finishBeforeExit(finish: () => Promise<unknown>): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.removeAllListeners(signal).on(signal, () => {
      if (first?.signal === signal && performance.now() - first.at < ECHO_MS) return;
      if (first) process.exit();
      first = { signal, at: performance.now() };
      process.exitCode = 128 + constants.signals[signal];
      void finish().finally(() => process.exit());
    });
}
