import { isRunId } from '../../engine/base/run-id.ts';
import type { RunPosition } from '../../engine/views/run-position.ts';
import { cachedSettings, type Settings } from '../base/cached-settings.ts';
import type { Env } from '../base/env.ts';
import type { Stub } from '../base/rpc.ts';
import { callObject } from '../base/rpc.ts';
import type { RunRequest, RunResponse } from './api.ts';
import { ENGINE_CALLER, runNotFound } from './api.ts';
import type { ArgumentOf, ObjectMethod, ResponseOf } from './dispatcher.ts';
import { isRepeatable } from './dispatcher.ts';

type RemoteCall = (
  method: ObjectMethod,
  request: RunRequest,
  argument: unknown,
  settings: Settings,
) => unknown;

/** One RPC to a run's object. A method that takes no argument is given none. */
export function askRun<Method extends ObjectMethod>(
  env: Env,
  method: Method,
  request: RunRequest,
  ...[argument]: Given<Method>
): Promise<ResponseOf<Method>> {
  const call = (run: Stub<Record<'call' | 'dryRun', RemoteCall>>) =>
    run[request.dryRun ? 'dryRun' : 'call'](method, request, argument, cachedSettings());
  // After a first try that was stored, a conditional write would be refused for its own change.
  const response = callObject(env.RUNS, request.runId, call, {
    repeatable: request.dryRun || (isRepeatable(method) && request.ifVersion === undefined),
  });
  return response as Promise<ResponseOf<Method>>;
}

/** As `askRun`, for an id that came from outside. One that no run can have wakes no object. */
export async function callRun<Method extends ObjectMethod>(
  {
    env,
    caller,
    ifVersion,
    onRun,
  }: { env: Env; onRun?(position: RunPosition): void } & Pick<RunRequest, 'caller' | 'ifVersion'>,
  target: Pick<RunRequest, 'runId' | 'command' | 'tool' | 'dryRun'>,
  method: Method,
  ...argument: Given<Method>
): Promise<ResponseOf<Method> | RunResponse<never>> {
  if (!isRunId(target.runId)) return runNotFound(target);
  const response = await askRun(env, method, { ...target, caller, ifVersion }, ...argument);
  const { position } = response as RunResponse<unknown>;
  if (position) onRun?.(position);
  return response;
}

/** Has a run do what its alarm would. */
export const reviewRun = (env: Env, runId: string) =>
  askRun(env, 'review', { runId, caller: ENGINE_CALLER, command: 'review' });

type Given<Method extends ObjectMethod> = ArgumentOf<Method> extends undefined ? [] : [ArgumentOf<Method>];
