import { fault } from '../../engine/base/errors/workflow-error.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject, own } from '../../engine/base/json.ts';
import { quote } from '../../engine/base/wording.ts';
import type { RequestContext } from '../auth/authenticate.ts';
import { guarded } from '../auth/authenticate.ts';
import { parseBody, readContent, readText } from '../http/body.ts';
import { withHangUpCheck } from '../http/hang-up.ts';
import { noteSender } from '../http/large-requests.ts';
import { respond } from '../http/respond.ts';
import { parsedIfJson } from '../operations/arguments.ts';
import { MalformedCall } from '../operations/failure.ts';
import { assertAllowed, invoke, refusedCall } from '../operations/invoke.ts';
import type { Operation, Route } from '../operations/operation.ts';

export const takesJsonBody = ({ method, upload }: Route): boolean => method === 'POST' && !upload;

function queryArguments(c: RequestContext, { args, route }: Operation): JsonObject {
  const typed = Object.entries(c.req.queries()).map(([name, [text = '', ...others]]) => {
    if (name === route?.repeated) return [name, [text, ...others].join('\n')];
    if (others.some((other) => other !== text))
      throw new MalformedCall(`${quote(name)} is in the query more than once. Give it one value.`);
    const isText = own(args, name)?.type === 'string';
    return [name, isText ? text : parsedIfJson(text)];
  });
  return Object.fromEntries(typed);
}

async function bodyArguments(request: Request, { textBody, jsonBody }: Route): Promise<JsonObject> {
  const text = await readText(request);
  if (textBody && !/^[^;]*[/+]json\s*(;|$)/i.test(request.headers.get('content-type') ?? '')) {
    return { [textBody]: text };
  }
  const body = text.trim() === '' ? {} : parseBody(text);
  if (jsonBody) return { [jsonBody]: body };
  if (!isJsonObject(body)) throw new MalformedCall('The request body must be a JSON object.');
  return body;
}

/** Gathers an operation's arguments from the query, the body, the headers and the path. */
async function readArguments(c: RequestContext, operation: Operation, route: Route): Promise<JsonObject> {
  // A `dry_run` in the body of a DELETE must not be ignored.
  const hasBody = takesJsonBody(route) || route.method === 'DELETE';
  const args = new Map(hasBody ? Object.entries(await bodyArguments(c.req.raw, route)) : []);
  const add = (name: string, value: Json | undefined, place: string) => {
    if (value === undefined) return;
    if (canonicalJson([args.get(name) ?? value]) !== canonicalJson([value]))
      throw new MalformedCall(`${quote(name)} differs from the one in the ${place}.`);
    args.set(name, value);
  };
  for (const [name, value] of Object.entries(queryArguments(c, operation))) add(name, value, 'query');
  for (const [header, name] of Object.entries(route.headers ?? {}))
    add(name, c.req.header(header), `${header} header`);
  for (const [name, value] of Object.entries<string>(c.req.param())) add(name, value, 'path');
  return Object.fromEntries(args);
}

/** The version that `If-Match` asks for. Cloudflare weakens the ETag of a reply that it compresses. */
function expectedVersion(request: Request): number | undefined {
  const header = request.headers.get('if-match');
  if (header === null || header === '*' || !['POST', 'DELETE'].includes(request.method)) return undefined;
  const version = /^(?:W\/)?("?)(\d+)\1$/.exec(header)?.[2];
  if (!version) throw fault('STATE_SNAPSHOT_MISMATCH', 'If-Match must be one ETag of the run, such as "3".');
  return Number(version);
}

export const restHandler = (operation: Operation, route: Route) =>
  guarded('rest', async (c, caller) => {
    const request = c.req.raw;
    noteSender(request, caller.identity.by);
    try {
      // Ahead of `invoke`, so that nothing is read for a caller who may not send it.
      assertAllowed(operation, caller);
      const args = await readArguments(c, operation, route);
      const bytes = route.upload && (await readContent(request, route.upload.maxBytes));
      const context = {
        env: c.env,
        caller,
        url: request.url,
        traceparent: c.req.header('traceparent'),
        ifVersion: expectedVersion(request),
        bytes,
      };
      return await withHangUpCheck(c.env, async (hasHungUp) => {
        const result = await invoke(operation, args, { ...context, hasHungUp });
        const type = result.reply instanceof Uint8Array && route.replyType;
        return respond(result, undefined, type ? { 'content-type': type } : undefined);
      });
    } catch (error) {
      return respond(refusedCall(operation, c.req.param(), error));
    }
  });
