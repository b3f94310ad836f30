import { ChildProcess, spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { existsSync } from 'node:fs';

const SHELL = '/bin/sh';
/** A terminal sends Ctrl-C to every process of the command, and only this one should decide when the others end. */
const IGNORE_CTRL_C = 'trap "" INT';
const hasShell = process.platform !== 'win32' && existsSync(SHELL);

/**
 * No code of ours runs after `kill -9`, and an orphaned workerd would keep the port and go on writing to the data.
 * So a shell kills it when our end of a pipe closes. Windows ends a process's children by itself.
 */
function endWithThisProcess(child: ChildProcess): void {
  const watchdog = spawn(SHELL, ['-c', `${IGNORE_CTRL_C}; read _; kill -9 "$0"`, String(child.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // If it cannot start, only that guard is lost.
  watchdog.on('error', () => {});
  child.once('exit', () => watchdog.kill('SIGKILL'));
}

/** `args` begins with the program's own name. */
type Command = { file: string; args: string[] };

/** Resolves to the next process that runs `binary`. Miniflare starts it, and does not hand it out. */
export const adoptWorkerd = (binary: string) =>
  new Promise<ChildProcess>((resolve) => {
    subscribe('child_process', function onChild(message) {
      const child: unknown = Object(message).process;
      if (!(child instanceof ChildProcess)) return;
      // Node announces a child just before it calls this method, which is the one chance to change the command.
      const start: (command: Command) => unknown = Reflect.get(child, 'spawn').bind(child);
      Reflect.set(child, 'spawn', (command: Command) => {
        if (command.file !== binary) return start(command);
        unsubscribe('child_process', onChild);
        child.once('spawn', () => {
          if (hasShell) endWithThisProcess(child);
          resolve(child);
        });
        const args = [SHELL, '-c', `${IGNORE_CTRL_C}; exec "$0" "$@"`, ...command.args];
        return start(hasShell ? { ...command, file: SHELL, args } : command);
      });
    });
  });
