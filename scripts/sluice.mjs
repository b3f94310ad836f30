// Builds the command and runs it on the examples, in this one process, so that any shell can start it.
const parent = process.ppid;

await import('./build.mjs');
if (!process.exitCode) {
  // npm passes a signal on to its shell, which may end without passing it here.
  setInterval(() => process.ppid !== parent && process.kill(process.pid, 'SIGTERM'), 200).unref();
  process.argv.splice(2, 0, '--project', 'examples');
  await import('../dist/cli/main.js');
}
