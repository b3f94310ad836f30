import { ChildProcess, spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';

/**
 * No code of ours runs after `kill -9`, and an orphaned workerd would keep the port and go on writing to the data.
 * So a shell kills it when our end of a pipe closes. Windows ends a process's children by itself.
 */
function endWithThisProcess(child: ChildProcess): void {
  if (process.platform === 'win32') return;
  const watchdog = spawn('/bin/sh', ['-c', 'read _; kill -9 "$0"', String(child.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // With no shell, only that guard is lost.
  watchdog.on('error', () => {});
  child.once('exit', () => watchdog.kill('SIGKILL'));
}

/** Resolves to the next process that runs `binary`. Miniflare starts it, and does not hand it out. */
export const adoptWorkerd = (binary: string) =>
  new Promise<ChildProcess>((resolve) => {
    subscribe('child_process', function onChild(message) {
      const child: unknown = Object(message).process;
      if (!(child instanceof ChildProcess)) return;
      child.once('spawn', () => {
        if (child.spawnfile !== binary) return;
        unsubscribe('child_process', onChild);
        endWithThisProcess(child);
        resolve(child);
      });
    });
  });
