import { defineConfig } from 'vitest/config';

/** These replace modules, or rely on a module's own state, so each needs a process to itself. */
const ISOLATED = [
  'test/cli/deploy/{credentials,go-live,project-secrets}.test.ts',
  'test/cli/terminal.test.ts',
  'test/cli/authoring/served.test.ts',
  'test/durable-objects/run/driver/{places,project}.test.ts',
  'test/integrations/rotation.test.ts',
  'test/cli/project/secrets.test.ts',
  'test/durable-objects/registry/schedules.test.ts',
  'test/durable-objects/base/isolate-cache.test.ts',
  'test/worker/{access,lost-replies,outages,rest,mcp}.test.ts',
  'test/docs/{http-api,tools}.test.ts',
];

/** These drive Chromium or wrangler, or start many servers. `npm run test:slow` has them. */
export const SLOW = [
  'test/{browser,chaos}/**/*.test.ts',
  'test/cli/deploy/deploy.test.ts',
  'test/cli/doctor/doctor.test.ts',
  'test/cli/operating/verbs.test.ts',
  'test/cli/project/{dev,refusals}.test.ts',
];

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    // Much of the time is spent waiting for servers and timers, so there are more workers than a small machine has cores.
    maxWorkers: 4,
    testTimeout: 60_000,
    hookTimeout: 90_000,
    env: { WRANGLER_SEND_METRICS: 'false', DO_NOT_TRACK: '1' },
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED } },
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...SLOW, ...ISOLATED],
          isolate: false,
        },
      },
    ],
  },
});
