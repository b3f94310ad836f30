import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { inject } from 'vitest';

const MAIN = resolve(import.meta.dirname, '../../dist/cli/main.js');

/** Writes files, by relative path, into a new temporary folder. An object is written as JSON, which is YAML. */
export function writeProject(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sluice-test-')));
  for (const [path, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** Starts the built command in a process group of its own, which ends with the test's process. */
export function launch(args, { cwd, env } = {}) {
  if (inject('buildFailure')) throw new Error(inject('buildFailure'));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SLUICE_'));
  const child = spawn(process.execPath, [MAIN, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk) => {
      output += chunk;
    });
  }
  const crash = () => child.exitCode === null && !child.signalCode && process.kill(-child.pid, 'SIGKILL');
  process.once('exit', crash);
  const exited = once(child, 'close').then(([code]) => {
    process.off('exit', crash);
    return code;
  });

  /** The address that `sluice dev` announces once it is ready. */
  const address = () =>
    new Promise((found, failed) => {
      const look = () => {
        const url = output.match(/(http:\/\/127\.0\.0\.1:\d+)\/mcp/)?.[1];
        if (!url) return;
        // Searching all the output again for each later line would slow a busy server's callers more and more.
        child.stdout.off('data', look);
        found(url);
      };
      child.stdout.on('data', look);
      look();
      exited.then((code) => failed(new Error(`sluice exited with ${code}:\n${output}`)));
    });

  return { child, exited, crash, address, output: () => output };
}
