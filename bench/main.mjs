// Runs the benchmarks and prints their tables. docs/performance.md has the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { conditions, writeToDocs } from './support/report.mjs';

const USUAL = ['peers', 'cost', 'trips', 'scale', 'lists', 'features', 'queue', 'reading'];
const SUITES = [...USUAL, 'soak', 'memory'];
const SUITE_MINUTES = 15;

function stop(message, status) {
  console.error(message);
  process.exit(status);
}

function readArguments() {
  try {
    const options = { quick: { type: 'boolean', default: false }, write: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !SUITES.includes(name));
    if (unknown) throw new Error(`There is no suite named '${unknown}'.`);
    if (values.quick && values.write) throw new Error('The figures of --quick are too rough for --write.');
    return { ...values, names: positionals.length > 0 ? positionals : USUAL };
  } catch (error) {
    stop(`${error.message}\nUsage: node bench/main.mjs [${SUITES.join('|')}]... [--quick | --write]`, 2);
  }
}

/** Servers end with this process. Their folders are all under one, so that an interrupted run leaves none. */
function cleanUpOnExit() {
  const scratch = mkdtempSync(join(tmpdir(), 'sluice-bench-'));
  process.env.TMPDIR = scratch;
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
}

const { names, quick, write } = readArguments();
cleanUpOnExit();

for (const name of names) {
  const began = Date.now();
  const limit = setTimeout(stop, SUITE_MINUTES * 60_000, `${name} took over ${SUITE_MINUTES} minutes.`, 1);
  const taken = conditions(`${name}${quick ? ' --quick' : ''}`);
  console.log(`## ${name}\n`);
  try {
    const { default: suite } = await import(`./suites/${name}.mjs`);
    const text = [...(await suite({ quick })), taken].join('\n\n');
    console.log(`${text}\n`);
    if (write) writeToDocs(name, text);
  } catch (error) {
    console.error(`${name} failed.`, error);
    process.exitCode = 1;
  }
  clearTimeout(limit);
  console.error(`(${name} took ${Math.round((Date.now() - began) / 1000)} s)\n`);
}
