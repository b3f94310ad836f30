import { laterFormat } from '../../engine/base/errors/later-format.ts';
import { fault } from '../../engine/base/errors/workflow-error.ts';
import { quote } from '../../engine/base/wording.ts';
import { workflowSecrets } from '../../engine/definition/manifest/secret-references.ts';
import { timingOf } from '../../engine/definition/trigger/timetable.ts';
import { webhooksOf } from '../../engine/definition/trigger/webhooks.ts';
import type { Definition } from '../../engine/definition/workflow/definition.ts';
import { DEFINITION_FORMAT } from '../../engine/definition/workflow/definition.ts';
import { definitionHash, Workflow } from '../../engine/definition/workflow/workflow.ts';
import { origins, POINTER_MAX_AGE_MS, secretNames } from '../base/cached-settings.ts';
import type { Env } from '../base/env.ts';
import { IsolateCache } from '../base/isolate-cache.ts';
import { callObject, type Stub } from '../base/rpc.ts';
import type { KeptBatch } from './batches.ts';
import type { HookTable, PathClash } from './hook-paths.ts';
import type { ListQuery, Registration } from './listing.ts';
import type { Registrar, Registry, Wanted } from './registry.ts';

// Weighed by the length of their JSON; parsed and compiled, they take several times that.
const definitions = new IsolateCache<{ workflow: Workflow; size: number }>({
  capacity: 4_000_000,
  weigh: ({ size }) => size,
});
const pointers = new IsolateCache<Registration>({ capacity: 1000, maxAgeMs: POINTER_MAX_AGE_MS });
/** The hash that an id or a webhook's path last had, however long ago. */
const lastHashes = new IsolateCache<string>({ capacity: 1000 });
const hookTables = new IsolateCache<HookTable>({ capacity: 1, maxAgeMs: POINTER_MAX_AGE_MS });

const ask = <Result>(env: Env, call: (registry: Stub<Registry>) => Promise<Result>, repeatable = true) =>
  callObject(env.REGISTRY, 'registry', call, { repeatable });

/** A later definition may have fields, such as a new kind of check, that this version would pass over. */
function readable(definition: Definition): Definition {
  const { id, schema_version: format } = definition;
  if (format <= DEFINITION_FORMAT) return definition;
  throw laterFormat(
    `workflow ${quote(id)} is in format ${format}, and this version reads up to format ${DEFINITION_FORMAT}`,
  );
}

const compile = (json: string, hash: string) => ({
  workflow: new Workflow(readable(JSON.parse(json)), hash),
  size: json.length,
});

/** `copy` may give the definition's JSON, which saves asking the registry. */
export async function workflowByHash(
  env: Env,
  hash: string,
  copy?: () => string | undefined,
): Promise<Workflow> {
  const found = await definitions.get(hash, async () => {
    const json = copy?.() ?? (await ask(env, (registry) => registry.definitionJson(hash)));
    return json === undefined ? undefined : compile(json, hash);
  });
  if (!found)
    throw fault('STATE_WORKFLOW_UNREADABLE', `The registry has no definition with the hash ${hash}.`);
  return found.workflow;
}

function wantedFor(idOrPath: string): Wanted {
  const hash = lastHashes.find(idOrPath);
  return { heldHash: hash && definitions.find(hash) ? hash : undefined };
}

/** Moves the definition that came with a pointer to its own cache. */
function takeDefinition(idOrPath: string, pointer: { hash: string; json?: string } | undefined): void {
  if (!pointer) return;
  const { hash, json } = pointer;
  delete pointer.json;
  lastHashes.keep(idOrPath, hash);
  if (json !== undefined && !definitions.find(hash)) definitions.keep(hash, compile(json, hash));
}

/** A start may open a gate at once, so the base of its link is read meanwhile. A run can do without it. */
async function askWithOrigin<Result>(env: Env, call: (registry: Stub<Registry>) => Promise<Result>) {
  const [result] = await Promise.all([ask(env, call), publicUrl(env).catch(() => {})]);
  return result;
}

export async function currentWorkflow(env: Env, id: string): Promise<Workflow | undefined> {
  const registration = await pointers.get(id, async () => {
    const found = await askWithOrigin(env, (registry) => registry.find(id, wantedFor(id)));
    takeDefinition(id, found);
    return found;
  });
  return registration && workflowByHash(env, registration.hash);
}

/** The workflow whose webhook is served at the path, which is spelt as `plainPath` gives it. */
export async function workflowAtPath(env: Env, path: string): Promise<Workflow | undefined> {
  const table = await hookTables.get('all', async () => {
    const found = await askWithOrigin(env, (registry) => registry.hooks({ path, ...wantedFor(path) }));
    takeDefinition(path, found.get(path));
    return found;
  });
  const holder = table?.get(path);
  return holder && workflowByHash(env, holder.hash);
}

export const registeredSecrets = async (env: Env): Promise<string[]> =>
  (await secretNames.get('all', () => ask(env, (registry) => registry.secrets()))) ?? [];

export const listRegistrations = (env: Env, query: ListQuery): Promise<Registration[]> =>
  ask(env, (registry) => registry.list(query));

export const storeBatch = (env: Env, batch: KeptBatch): Promise<string> =>
  ask(env, (registry) => registry.keepBatch(batch));

export const findBatch = (env: Env, id: string): Promise<KeptBatch | undefined> =>
  ask(env, async (registry) => registry.keptBatch(id));

export const pageOfVersions = (env: Env, id: string, limit: number, before?: number) =>
  ask(env, (registry) => registry.versions(id, limit, before));

export const hashesStartingWith = (env: Env, id: string, start: string): Promise<string[]> =>
  ask(env, (registry) => registry.hashesStartingWith(id, start));

function forStorage(definition: Definition): [Registration, string] {
  const { id, name, version, origin, schema_version } = definition;
  const hash = definitionHash(definition);
  return [{ id, name, version, origin, schema_version, hash }, JSON.stringify(definition)];
}

/** Resolves to the definition's hash once all new runs will use it, or names the workflow that has its webhook path. */
export async function registerWorkflow(
  env: Env,
  definition: Definition,
  registrar: Registrar,
): Promise<{ hash: string; previousHash?: string } | PathClash> {
  const [registration, json] = forStorage(definition);
  const [path, ...morePaths] = webhooksOf(definition).map((webhook) => webhook.path);
  const triggers = {
    path,
    morePaths,
    timing: timingOf(definition),
    secrets: workflowSecrets(definition),
  };
  const result = await ask(env, (registry) => registry.register(registration, json, triggers, registrar));
  if ('pathHeldBy' in result) return result;
  await scheduler.wait(result.staleForMs);
  return { hash: registration.hash, previousHash: result.previousHash };
}

/** Resolves to whatever holds the plan's id, which is the plan itself if the id was free. */
export const registerPlan = (env: Env, plan: Definition, by: string, runId: string): Promise<Registration> =>
  ask(env, (registry) => registry.registerIfFree(...forStorage(plan), by, runId));

export const keepPlan = (env: Env, { definition: { id }, hash }: Workflow, runId: string): Promise<boolean> =>
  ask(env, (registry) => registry.keepPlan({ id, hash }, runId));

export async function releasePlans(env: Env, workflowId: string, runId: string): Promise<void> {
  await ask(env, (registry) => registry.releasePlans(runId));
  pointers.forget(workflowId);
}

/** Resolves to whether the id was registered, once no new run can start under it. */
export async function unregisterWorkflow(env: Env, id: string): Promise<boolean> {
  const staleForMs = await ask(env, (registry) => registry.unregister(id), false);
  await scheduler.wait(staleForMs ?? 0);
  return staleForMs !== undefined;
}

/** The base of links. It is never taken from the current request, because an agent can choose its Host header. */
export async function publicUrl(env: Env): Promise<string> {
  const configured = env.SLUICE_PUBLIC_URL?.trim();
  if (configured) return configured.replace(/\/+$/, '');
  return (await origins.get('public', () => ask(env, (registry) => registry.publicOrigin()))) ?? '';
}

export async function setPublicOrigin(env: Env, origin: string): Promise<void> {
  await ask(env, (registry) => registry.setPublicOrigin(origin));
  origins.forget('public');
}

/** Sets the origin if no registration has, as when agents create every workflow. */
export async function ensurePublicOrigin(env: Env, origin: string): Promise<void> {
  if (!(await publicUrl(env))) await setPublicOrigin(env, origin);
}
