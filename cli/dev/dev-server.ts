import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { SluiceClient } from '../../client/client.ts';
import { isReservedSecret } from '../../engine/definition/manifest/secret-references.ts';
import { definitionHash } from '../../engine/definition/workflow/workflow.ts';
import type { BuiltProject } from '../project/build-project.ts';
import type { ProjectWorkflow } from '../project/workflows.ts';
import { type DataFolder, newSecret } from './data-folder.ts';
import { finishCalls } from './finish-calls.ts';
import { launch, trialRun } from './launch.ts';
import type { Runtime, RuntimeOptions } from './runtime.ts';
import { recordServer } from './server-record.ts';

const TICK_MS = 5000;

const idOf = ({ definition }: ProjectWorkflow) => definition.id;

/** Lets `/healthz` answer 200. */
export const markReady = (admin: SluiceClient) => admin.request('POST', '/v1/ready', { body: {} });

/** What serving a project changed. The lists hold ids. */
export interface ServeResult {
  admin: SluiceClient;
  restarted: boolean;
  registered: string[];
  removed: string[];
}

/** Keeps one project served on one port and one store, through its edits. */
export class DevServer {
  readonly #folder: string;
  readonly #data: DataFolder;
  #port: number;
  #live?: { options: RuntimeOptions; runtime: Runtime; admin: SluiceClient };
  #lastGood?: BuiltProject;
  /** By id, what this server has sent. */
  readonly #uploads = new Map<string, ProjectWorkflow['upload']>();
  /** The hash, by id, of each definition that came from the project's files, in an earlier session too. */
  readonly #hashes: Map<string, unknown>;

  constructor(folder: string, data: DataFolder, port: number) {
    this.#folder = folder;
    this.#data = data;
    this.#port = port;
    this.#hashes = data.registered(folder);
    void this.#keepTicking();
  }

  /** Has the Worker do the work of alarms that failed, which the runtime would try again only much later. */
  async #keepTicking(): Promise<void> {
    for (;;) {
      await sleep(TICK_MS, undefined, { ref: false });
      await this.#live?.admin.request('POST', '/v1/tick', { body: {} }).catch(() => {});
    }
  }

  /** Serves `project`, and says what that changed. If it is refused, the one before is still served. */
  async serve(project: BuiltProject): Promise<ServeResult> {
    const options = this.#optionsFor(project);
    if (this.#live && !this.#isLive(options)) await trialRun(project, options.variables);
    try {
      const served = await this.#apply(project);
      this.#lastGood = project;
      return served;
    } catch (error) {
      if (this.#lastGood) await this.#apply(this.#lastGood);
      throw error;
    }
  }

  #isLive({ script, variables }: RuntimeOptions): boolean {
    const live = this.#live?.options;
    return script === live?.script && isDeepStrictEqual(variables, live.variables);
  }

  #optionsFor({ script, secrets, redact }: BuiltProject): RuntimeOptions {
    const given = (name: string) => process.env[name] || secrets.get(name);
    const ownSecret = (name: 'SLUICE_ADMIN_TOKEN' | 'SLUICE_SECRET') =>
      given(name) ?? this.#data.kept(name) ?? this.#data.keep(name, newSecret());
    const publicUrl = given('SLUICE_PUBLIC_URL');
    const variables = {
      ...Object.fromEntries([...secrets].filter(([name]) => !isReservedSecret(name))),
      ...(publicUrl && { SLUICE_PUBLIC_URL: publicUrl }),
      SLUICE_ADMIN_TOKEN: ownSecret('SLUICE_ADMIN_TOKEN'),
      SLUICE_SECRET: ownSecret('SLUICE_SECRET'),
      SLUICE_DEV: 'true',
    };
    return { script, variables, redact, port: this.#port, storage: this.#data.storage };
  }

  async #apply(project: BuiltProject): Promise<ServeResult> {
    const options = this.#optionsFor(project);
    const kept = this.#isLive(options) ? this.#live : undefined;
    const { admin } = kept ?? (await this.#restart(options));
    // Removals come first, so that a renamed workflow can keep its trigger's path.
    const removed = await this.#removeAllBut(admin, new Set(project.workflows.map(idOf)));
    const registered = await this.#registerChanged(admin, project.workflows);
    // On the first start, `announce` does this once it has made the tokens.
    if (this.#lastGood) await markReady(admin);
    return { admin, restarted: !kept, registered, removed };
  }

  async #restart(options: RuntimeOptions) {
    const previous = this.#live;
    this.#live = undefined;
    if (previous) await finishCalls(previous.admin);
    await previous?.runtime.stop();
    this.#live = { options, ...(await launch(options)) };
    const { url } = this.#live.runtime;
    this.#port = Number(new URL(url).port || 80);
    recordServer(this.#folder, { url, token: options.variables.SLUICE_ADMIN_TOKEN ?? '' });
    return this.#live;
  }

  async #registerChanged(admin: SluiceClient, workflows: ProjectWorkflow[]): Promise<string[]> {
    const changed = workflows.filter(
      (each) => !isDeepStrictEqual(each.upload, this.#uploads.get(idOf(each))),
    );
    // All must settle before one's refusal is thrown, or undoing them could miss one.
    const results = await Promise.allSettled(changed.map((workflow) => this.#register(admin, workflow)));
    this.#data.keepRegistered(this.#folder, this.#hashes);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return changed.map(idOf);
  }

  /** A definition that has since been registered some other way is not the project's to remove. */
  async #removeAllBut(admin: SluiceClient, kept: Set<string>): Promise<string[]> {
    const gone = new Map([...this.#hashes].filter(([id]) => !kept.has(id)));
    if (gone.size === 0) return [];
    const own = (await admin.listRegistrations()).workflows.filter(
      ({ id, definition_hash }) => gone.get(id) === definition_hash,
    );
    for (const { id } of own) await admin.deleteWorkflow(id);
    for (const id of gone.keys()) {
      this.#hashes.delete(id);
      this.#uploads.delete(id);
    }
    return own.map(({ id }) => id);
  }

  async #register(admin: SluiceClient, workflow: ProjectWorkflow): Promise<void> {
    await admin.registerWorkflow(workflow.upload).catch((error) => {
      if (error instanceof Error)
        error.message = `${workflow.path} could not be registered: ${error.message}`;
      throw error;
    });
    this.#uploads.set(idOf(workflow), workflow.upload);
    this.#hashes.set(idOf(workflow), definitionHash(workflow.definition));
  }
}
