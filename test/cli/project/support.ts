import { rmSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { launch, writeProject } from '../../support/command.ts';

export const workflowOf = (id, step = { execution: 'agent' }, more = {}) => ({
  id,
  name: id,
  version: 1,
  ...more,
  steps: { work: { description: 'Do the work.', ...step } },
});

/** A project folder, and a way to serve it. Both are cleared away when the test ends. */
export function temporaryProject(files) {
  const folder = writeProject(files);
  const servers = [];
  onTestFinished(async () => {
    for (const server of servers) server.child.kill('SIGTERM');
    await Promise.all(servers.map(({ exited }) => exited));
    rmSync(folder, { recursive: true, force: true });
  });
  function dev(args = [], env = {}) {
    servers.push(launch(['dev', '--port', '0', ...args], { cwd: folder, env }));
    return servers.at(-1);
  }
  return { folder, dev };
}
