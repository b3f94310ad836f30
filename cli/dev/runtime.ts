import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import type { Redact } from '../../integrations/redact.ts';
import { thrownText } from '../../integrations/thrown.ts';
import { errorCode } from '../files.ts';
import { print, reportFailure } from '../terminal.ts';
import { workerSettings } from '../worker-settings.ts';
import { showWorkerLog } from './worker-log.ts';
import { adoptWorkerd } from './workerd-process.ts';

const HOST = '127.0.0.1';

export interface RuntimeOptions {
  script: string;
  variables: Record<string, string>;
  port: number;
  /** The folder for its data. Without one, nothing is stored and the Worker's log is not shown. */
  storage?: string;
  redact: Redact;
}

export interface Runtime {
  url: string;
  stop(): Promise<void>;
}

/** Tried here, because workerd reports a taken port only in its log, in words that change between releases. */
async function checkPort(port: number): Promise<void> {
  const probe = createServer();
  try {
    await once(probe.listen(port, HOST), 'listening');
  } catch (error) {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    throw new Error(`Port ${port} is in use. Stop what is using it, or choose another with --port.`);
  }
  await once(probe.close(), 'close');
}

/** The source file in which a stack trace begins, going by the comment that esbuild puts above each one's code. */
function fileOfTrace(trace: string, script: string): string | undefined {
  const line = Number(/worker\.js:(\d+)/.exec(trace)?.[1] ?? 0);
  return script
    .split('\n', line)
    .findLast((text) => text.startsWith('// '))
    ?.slice(3);
}

function startFailure(error: unknown, log: string[], script: string): Error {
  // What follows an uncaught error in the log is only its consequences.
  const cause = log.find((message) => message.includes('Uncaught')) ?? log.at(-1) ?? thrownText(error);
  const file = fileOfTrace(log.join('\n'), script);
  const reason = cause.replace(/^service \S+ |\n\s+at .*/g, '').trim();
  return new Error(`The Workers runtime did not start${file ? `, because of ${file}` : ''}. ${reason}`);
}

/** An `import` would have Node parse all of it twice more, to find its format and its exports. */
export const loadMiniflare = (): typeof import('miniflare') => createRequire(import.meta.url)('miniflare');

/** Serves the Worker on the Workers runtime until it is stopped or this process ends. */
export async function startRuntime({
  script,
  variables,
  port,
  storage,
  redact,
}: RuntimeOptions): Promise<Runtime> {
  await checkPort(port);
  // The workerd that Miniflare brings runs out of SQLite memory at a few thousand live objects.
  const binary: string = createRequire(import.meta.url)('workerd').default;
  process.env.MINIFLARE_WORKERD_PATH = binary;
  const { Miniflare } = loadMiniflare();
  const { name, compatibility_date, compatibility_flags, durable_objects, kv_namespaces } = workerSettings();
  const workerd = adoptWorkerd(binary);
  let startLog: string[] | undefined = [];

  const miniflare = new Miniflare({
    name,
    modules: [{ type: 'ESModule', path: 'worker.js', contents: script }],
    compatibilityDate: compatibility_date,
    compatibilityFlags: compatibility_flags,
    bindings: variables,
    durableObjects: Object.fromEntries(
      durable_objects.bindings.map(({ name, class_name }) => [
        name,
        { className: class_name, useSQLite: true },
      ]),
    ),
    // For worker/oauth/public-fetch.ts. workerd checks the address that it connects to, after DNS and redirects.
    serviceBindings: {
      SLUICE_PUBLIC_NETWORK: { network: { allow: ['public'], tlsOptions: { trustBrowserCas: true } } },
    },
    kvNamespaces: kv_namespaces.map(({ binding }) => binding),
    defaultPersistRoot: storage,
    host: HOST,
    // Requests go straight to the Worker, not through Miniflare's own entry Worker.
    unsafeDirectSockets: [{ host: HOST, port }],
    // Otherwise Miniflare fetches this object from Cloudflare.
    cf: false,
    handleStructuredLogs({ level, message }: { level: string; message: string }) {
      if (startLog) startLog.push(redact(message));
      else if (storage) showWorkerLog(level, redact(message));
    },
  });

  const url = await miniflare.unsafeGetDirectURL().catch(async (error: unknown) => {
    // This rejects with the same error, once it has let go of its sockets and folders.
    await miniflare.dispose().catch(() => {});
    throw startFailure(error, startLog ?? [], script);
  });
  if (storage) for (const line of startLog) print(line);
  startLog = undefined;
  const child = await workerd;
  const exited = once(child, 'exit');
  let stopping = false;
  void exited.then(
    ([code, signal]) => stopping || reportFailure(`The Workers runtime stopped (${signal ?? code}).`),
  );
  return {
    url: url.origin,
    async stop() {
      stopping = true;
      await Promise.all([miniflare.dispose(), exited]);
    },
  };
}
