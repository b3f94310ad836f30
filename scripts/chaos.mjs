// Runs the crash test with more kills than `npm run test:slow` has time for, and prints what happened.
import { join } from 'node:path';
import { startVitest } from 'vitest/node';

const MOST_KILLS = 500;
const kills = Number(process.argv[2] ?? 100);

if (Number.isInteger(kills) && kills >= 1 && kills <= MOST_KILLS) {
  const root = join(import.meta.dirname, '..');
  const config = join(root, 'vitest.slow.config.ts');
  const options = { root, config, run: true, reporters: ['verbose'], provide: { kills } };
  await startVitest('test', ['test/chaos/'], options);
} else {
  console.error(`Usage: node scripts/chaos.mjs [kills], a whole number from 1 to ${MOST_KILLS} (100).`);
  process.exitCode = 2;
}
