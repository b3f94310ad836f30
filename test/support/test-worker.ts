import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { Miniflare } from 'miniflare';

/**
 * Bundles a Worker that a test has written, and runs it with the deployment's settings. It gets those of the
 * deployment's Durable Objects that it exports. `options` are Miniflare's.
 */
export function startTestWorker(entry, options) {
  const { outputFiles, metafile } = buildSync({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    format: 'esm',
    conditions: ['workerd'],
    external: ['cloudflare:*', 'node:*'],
  });
  const [{ exports }] = Object.values(metafile.outputs);
  const built = readFileSync(resolve(import.meta.dirname, '../../dist/worker-settings.json'), 'utf8');
  const { compatibility_date, compatibility_flags, durable_objects } = JSON.parse(built).settings;
  process.env.MINIFLARE_WORKERD_PATH = createRequire(import.meta.url)('workerd').default;
  return new Miniflare({
    modules: [{ type: 'ESModule', path: 'worker.js', contents: outputFiles[0].text }],
    compatibilityDate: compatibility_date,
    compatibilityFlags: compatibility_flags,
    durableObjects: Object.fromEntries(
      durable_objects.bindings
        .filter(({ class_name }) => exports.includes(class_name))
        .map(({ name, class_name }) => [name, { className: class_name, useSQLite: true }]),
    ),
    cf: false,
    handleStructuredLogs() {},
    ...options,
  });
}
