import {
  INVALID_REQUEST,
  PARSE_ERROR,
  PROTOCOL_VERSION_META_KEY,
  ProtocolError,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { hasRole } from '../../engine/base/identity.ts';
import { isJsonObject, type Json, type JsonObject } from '../../engine/base/json.ts';
import { parseBody, readText } from '../http/body.ts';
import { withHangUpCheck } from '../http/hang-up.ts';
import { noteSender } from '../http/large-requests.ts';
import { httpStatus, NO_OPERATION } from '../http/respond.ts';
import { guardedByOAuthToo } from '../oauth/guard.ts';
import { failure, isEnvelope } from '../operations/failure.ts';
import { ANSWER_TOOL, declaresForms, questionFor } from './elicitation/ask.ts';
import {
  askOverStream,
  eventOf,
  hasFormSession,
  passResult,
  SESSION_HEADER,
  sessionFor,
} from './elicitation/stream.ts';
import { serveMessage } from './server.ts';
import { callTool, type McpContext, resultOf } from './tools.ts';

interface PlainCall {
  id: string | number;
  name: string;
  args: JsonObject;
}

/**
 * Recognises a well-formed `tools/call` of a 2025 revision, for the fast path. Such a call needs no handshake, so it
 * can skip the SDK, which builds a new server for each request.
 */
function asPlainCall(request: Request, message: Json): PlainCall | undefined {
  if (!isJsonObject(message) || message.jsonrpc !== '2.0' || message.method !== 'tools/call')
    return undefined;
  const { id, params } = message;
  if ((typeof id !== 'string' && typeof id !== 'number') || !isJsonObject(params)) return undefined;
  const { name, _meta: meta = {} } = params;
  const args = params.arguments ?? {};
  if (typeof name !== 'string' || !isJsonObject(args)) return undefined;
  if (!isJsonObject(meta) || PROTOCOL_VERSION_META_KEY in meta) return undefined;
  const revision = request.headers.get('mcp-protocol-version');
  return revision === null || SUPPORTED_PROTOCOL_VERSIONS.includes(revision) ? { id, name, args } : undefined;
}

async function servePlainCall({ id, name, args }: PlainCall, context: McpContext): Promise<Response> {
  if (context.asksPerson && name === ANSWER_TOOL) {
    const respond = (reply: object) => ({ jsonrpc: '2.0', id, result: resultOf(reply, context) });
    const question = await questionFor(args, context);
    return isEnvelope(question)
      ? Response.json(respond(question))
      : askOverStream(question, context, respond);
  }
  try {
    return Response.json({ jsonrpc: '2.0', id, result: await callTool(name, args, context) });
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return Response.json({ jsonrpc: '2.0', id, error: { code: error.code, message: error.message } });
  }
}

/** The body could not be parsed, so the request's id is unknown. The envelope goes in the error's `data`. */
function unreadable(error: unknown): Response {
  const result = failure(NO_OPERATION, error);
  const { reply: data, malformed } = result;
  const rpcError = { code: malformed ? PARSE_ERROR : INVALID_REQUEST, message: data.errors.join(' '), data };
  return Response.json({ jsonrpc: '2.0', id: null, error: rpcError }, { status: httpStatus(result) });
}

/** MCP carries it in `_meta`. An instrumented HTTP client adds the header. */
function traceparentIn(request: Request, message: Json): unknown {
  const meta = isJsonObject(message) && isJsonObject(message.params) ? message.params._meta : undefined;
  return (isJsonObject(meta) && meta.traceparent) || request.headers.get('traceparent');
}

function acceptsOnlyEventStream(request: Request): boolean {
  const accept = request.headers.get('accept')?.toLowerCase() ?? '';
  return accept.includes('text/event-stream') && !/application\/(json|\*)|\*\/\*/.test(accept);
}

async function asEventStream(response: Response): Promise<Response> {
  if (response.headers.get('content-type') === 'text/event-stream') return response;
  const events = [await response.json()].flat().map(eventOf);
  return new Response(events.join(''), { headers: { 'content-type': 'text/event-stream' } });
}

export const mcpHandler = guardedByOAuthToo(async ({ req: { raw: request }, env }, caller) => {
  noteSender(request, caller.identity.by);
  let message: Json;
  try {
    message = parseBody(await readText(request));
  } catch (error) {
    return unreadable(error);
  }
  const isApprover = hasRole(caller, 'approver');
  const asksPerson = isApprover && (hasFormSession(request) || declaresForms(message));
  const context = { env, caller, traceparent: traceparentIn(request, message), url: request.url, asksPerson };
  if (asksPerson && (await passResult(message, context))) return new Response(null, { status: 202 });
  const call = asPlainCall(request, message);
  const served = await withHangUpCheck(env, (hasHungUp) =>
    call
      ? servePlainCall(call, { ...context, hasHungUp })
      : serveMessage(request, message, { ...context, hasHungUp }),
  );
  const response =
    served.status === 200 && acceptsOnlyEventStream(request) ? await asEventStream(served) : served;
  const session = isApprover && sessionFor(message);
  if (session) response.headers.set(SESSION_HEADER, session);
  return response;
});
