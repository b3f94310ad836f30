import { fault, WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { maySee } from '../../engine/base/identity.ts';
import { quote } from '../../engine/base/wording.ts';
import { diverged, fingerprintOf, importFault } from '../../engine/offline/import/fingerprint.ts';
import { ageFault, inFlightFault, purgeFault, unknownEffectFault } from '../../engine/run/purge.ts';
import { refusal } from '../../engine/views/reply/envelope.ts';
import { positionOf, type RunPosition } from '../../engine/views/run-position.ts';
import { isFresh } from '../stores/run-keys/dated-id.ts';
import { Alarm } from './alarm.ts';
import type { RunRequest, RunResponse, StartRequest } from './api.ts';
import { runNotFound, versionFault } from './api.ts';
import type { ImportRequest } from './import.ts';
import { retainedUntil, storeImport } from './import.ts';
import { ImportedRun } from './imported-run.ts';
import type { JobHost } from './job.ts';
import { withRetention } from './jobs/retention.ts';
import { LiveRun, RunClosed } from './live-run.ts';
import { RUN_METHODS } from './methods.ts';
import type { HostPlatform } from './platform.ts';
import { archiveRemoval, beginRemoval, finishRemoval, removalOf, retryLater } from './removal.ts';
import type { Archive, Removal } from './storage/archive-store.ts';

/** What a run's object holds. With a live run that does not exist yet, it is empty. */
type Contents = { platform: HostPlatform } & (
  | { name: 'live'; live: LiveRun }
  | { name: 'imported'; archive: Archive }
  | { name: 'removing'; removal: Removal }
);

type Methods = typeof RUN_METHODS & Pick<Dispatcher, 'purge' | 'import' | 'review'>;
export type ObjectMethod = keyof Methods;
export type ArgumentOf<Method extends ObjectMethod> = Parameters<Methods[Method]>[1];
export type ResponseOf<Method extends ObjectMethod> = Awaited<ReturnType<Methods[Method]>>;

/** An import's documents are streams, which can be read only once. A second purge would say that there is no run. */
export const isRepeatable = (method: ObjectMethod): boolean =>
  method === 'review' || (method !== 'import' && method !== 'purge' && 'repeatable' in RUN_METHODS[method]);

const refused = ({ command, runId }: RunRequest, error: WorkflowError): RunResponse<never> => ({
  reply: refusal(command, error, runId),
});

const stillReporting = () =>
  fault(
    'STATE_RUN_BUSY',
    'The run has yet to tell another run, or a queue, that it has ended. Try again shortly.',
  );

const notDeleted = () =>
  fault(
    'ENGINE_ARTIFACT_DELETE_FAILED',
    'The run is being purged, and not all of it is deleted yet. That will be tried again shortly.',
  );

/**
 * Gives each call to whatever the object holds. A purge or an import replaces that, and calls wait until it is done,
 * so none sees storage that is half made or half erased.
 */
export class Dispatcher {
  readonly #newPlatform: () => HostPlatform;
  #loaded?: Contents;
  #replacing?: Promise<unknown>;

  constructor(newPlatform: () => HostPlatform) {
    this.#newPlatform = newPlatform;
  }

  /** `askRun` has matched the argument to the method. */
  async call(method: ObjectMethod, request: RunRequest, argument: never): Promise<unknown> {
    for (;;) {
      if (this.#isChanging && !(await this.#finishChange())) return refused(request, notDeleted());
      const contents = this.#contents;
      try {
        if (method === 'purge' || method === 'import' || method === 'review')
          return await this[method](request, argument);
        if (contents.name === 'imported')
          return new ImportedRun(contents.archive, contents.platform).call(method, request, argument);
        if (contents.name === 'removing') continue;
        const redirected =
          method === 'start' && (await redirectStart(contents.live, contents.platform, request, argument));
        return redirected || (await RUN_METHODS[method]({ ...request, live: contents.live }, argument));
      } catch (error) {
        if (!(error instanceof RunClosed)) throw error;
      }
    }
  }

  /** Where the run stands. A call's argument may name a step or a gate. */
  position({ step, gateId = '' }: { step?: string; gateId?: string } = {}): RunPosition | undefined {
    const contents = this.#loaded;
    if (contents?.name === 'imported') return { workflow_id: contents.archive.summary.workflow_id };
    const run = contents?.name === 'live' ? contents.live.run : undefined;
    return run && positionOf(run, step ?? run.state.gates.get(gateId)?.opened.data.step);
  }

  async alarm(): Promise<void> {
    if (!this.#isChanging) return this.#wake();
    retryLater(this.#contents.platform);
    await this.#finishChange();
  }

  async purge(
    request: RunRequest,
    { unchangedSince: since }: { unchangedSince?: number } = {},
  ): Promise<RunResponse<{ run_id: string; purged: boolean; dry_run?: true }>> {
    const stored = (await this.#load())();
    if (!stored || !maySee(request.caller, stored.removal.workflowId)) return runNotFound(request);
    const { run, version, updatedAt } = stored;
    const obstacle =
      versionFault(request, version) ??
      (run && purgeFault(run.state)) ??
      (stored.owesReports ? stillReporting() : undefined) ??
      (since === undefined ? undefined : (ageFault(updatedAt, since) ?? (run && unknownEffectFault(run))));
    if (obstacle) return { ...refused(request, obstacle), version };
    if (request.dryRun) return { reply: { run_id: request.runId, purged: false, dry_run: true }, version };
    if (!(await this.#remove(stored.removal))) return refused(request, notDeleted());
    const position = run ? positionOf(run) : { workflow_id: stored.removal.workflowId };
    return { reply: { run_id: request.runId, purged: true }, position };
  }

  async import(
    request: RunRequest,
    given: ImportRequest,
  ): Promise<RunResponse<{ deduped: boolean; verified: boolean }>> {
    const stored = (await this.#load())();
    const { standing, verified, recordVersion } = given.head;
    const { run, archive } = stored ?? {};
    if (stored && !maySee(request.caller, stored.removal.workflowId))
      return refused(request, diverged('Another run has this id.'));
    const obstacle =
      (run && inFlightFault(run.state)) ??
      importFault(run ? fingerprintOf(run, recordVersion) : archive?.standing, standing);
    if (obstacle) return refused(request, obstacle);
    if (stored)
      return { reply: { deduped: true, verified: archive?.verified ?? verified }, version: stored.version };
    try {
      await this.#replace((platform) => storeImport(platform, given));
    } catch (error) {
      await this.#finishChange();
      if (error instanceof WorkflowError) return refused(request, error);
      throw error;
    }
    return { reply: { deduped: false, verified }, version: standing.version };
  }

  /** Has the run look at its deadlines, as its alarm would: the deployment's settings may have given it a new one. */
  async review(_request: RunRequest): Promise<RunResponse<null>> {
    await this.#wake();
    return { reply: null };
  }

  get #contents(): Contents {
    if (this.#loaded) return this.#loaded;
    const platform = this.#newPlatform();
    const { removal, archive } = platform.archives.label() ?? {};
    if (removal) this.#loaded = { platform, name: 'removing', removal };
    else if (archive) this.#loaded = { platform, name: 'imported', archive };
    else {
      const jobs = (host: JobHost) =>
        withRetention(platform, host, (run) => void this.#remove(removalOf(run, platform.now())));
      this.#loaded = { platform, name: 'live', live: new LiveRun({ ...platform, jobs }) };
    }
    return this.#loaded;
  }

  /** Loads what is stored. Call the function that it gives at once: what that says holds only until the next `await`. */
  async #load() {
    const contents = this.#contents;
    const live = contents.name === 'live' ? contents.live : undefined;
    const opened = await live?.open();
    if (opened && live?.owesReports(opened)) await live.reportsSent(opened);
    return () => {
      if (this.#isChanging || contents !== this.#loaded) throw new RunClosed();
      const now = contents.platform.now();
      if (contents.name === 'imported') {
        const { archive } = contents;
        const { version, updated_at: updatedAt } = archive.summary;
        return { archive, version, updatedAt, removal: archiveRemoval(archive, now) };
      }
      const run = live?.run;
      return (
        run && {
          run,
          owesReports: live.owesReports(run),
          version: run.state.version,
          updatedAt: run.state.last.at,
          removal: removalOf(run, now),
        }
      );
    };
  }

  async #wake(): Promise<void> {
    const contents = this.#contents;
    if (contents.name === 'live') return contents.live.onAlarm();
    if (contents.name !== 'imported') return;
    const { archive, platform } = contents;
    const deadline = retainedUntil(archive, platform);
    if (deadline <= platform.now()) void this.#remove(archiveRemoval(archive, platform.now()));
    else new Alarm(platform).replace({ deadline, busy: false });
  }

  get #isChanging(): boolean {
    return this.#replacing !== undefined || this.#contents.name === 'removing';
  }

  /** Waits out a purge or an import, and finishes a removal that was cut short. Resolves to whether that worked. */
  async #finishChange(): Promise<boolean> {
    while (this.#isChanging) {
      const contents = this.#contents;
      if (this.#replacing) await this.#replacing.catch(() => {});
      else if (contents.name === 'removing' && !(await this.#remove(contents.removal))) return false;
    }
    return true;
  }

  async #remove(removal: Removal): Promise<boolean> {
    const { name, platform } = this.#contents;
    try {
      await this.#replace(async () => {
        if (name !== 'removing') beginRemoval(platform, removal);
        await finishRemoval(platform, removal);
      });
      return true;
    } catch (error) {
      platform.logError(
        `Run ${removal.runId} (workflow ${quote(removal.workflowId)}) could not be purged, and that will be tried again.`,
        error,
      );
      return false;
    }
  }

  /** Calls that are under way throw `RunClosed` before they write, and begin again afterwards. */
  #replace(change: (platform: HostPlatform) => Promise<void>): Promise<void> {
    const contents = this.#contents;
    if (contents.name === 'live') contents.live.close();
    const replacing = change(contents.platform).finally(() => {
      this.#replacing = undefined;
      this.#loaded = undefined;
    });
    this.#replacing = replacing;
    return replacing;
  }
}

/** An id that has lost its key to a purge is never used again: the start goes to the key's next holder. */
async function redirectStart(
  live: LiveRun,
  platform: HostPlatform,
  request: RunRequest,
  start: StartRequest,
): Promise<unknown> {
  const key = start.idempotencyKey;
  if (key === undefined || isFresh(request.runId, platform.now()) || (await live.open())) return undefined;
  const { id } = (await platform.workflow(start.definitionHash)).definition;
  return (await platform.keyHolder(id, key)) === request.runId
    ? undefined
    : platform.startAnew(id, key, request, start);
}
