import type { Envelope } from '../engine/views/reply/envelope.ts';
import { SluiceError } from './sluice-error.ts';

export interface Connection {
  /** The deployment's address, such as `https://sluice.example.com`. */
  url: string;
  token: string;
  /** In place of the global `fetch`. */
  fetch?: (url: URL, init: RequestInit) => Promise<Response>;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

export interface Call {
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  /** Sent as it is, under its own type. */
  upload?: Blob;
}

/** Well above the 25 s for which a deployment may hold a call. Uploads have no time limit. */
const PATIENCE_MS = 60_000;

/** With these, no connection was made. */
const NOT_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** What to add when a request may have arrived and its reply did not. */
const doubtAbout = (method: Method) =>
  method === 'GET' ? '' : ' The call may have taken effect. Check before you send it again.';

/** `fetch` says only that it failed; the reason is its cause. */
export function connectionFailure(url: string, error: unknown, method: Method = 'GET'): SluiceError {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const { code } = Object(cause);
  const reason = cause instanceof Error ? cause.message || code : cause;
  const doubt = NOT_SENT.includes(code) ? '' : doubtAbout(method);
  return new SluiceError(
    'NETWORK_UNREACHABLE',
    `The connection to ${url} failed: ${String(reason).trim()}.${doubt}`,
  );
}

const strangeReply = (url: string, { status }: Response, method: Method) =>
  new SluiceError(
    'SERVICE_RESPONSE_INVALID',
    `${url} answered with status ${status}, but not as a Sluice deployment does. Check the address.${status >= 500 ? doubtAbout(method) : ''}`,
    status,
  );

export async function readReply(url: string, response: Response, method: Method): Promise<object> {
  const reply: unknown = await response.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw connectionFailure(url, error, method);
  });
  if (typeof reply !== 'object' || reply === null) throw strangeReply(url, response, method);
  return reply;
}

const isEnvelope = (reply: object): reply is Envelope =>
  'context_hint' in reply && 'errors' in reply && Array.isArray(reply.errors);

async function refusalIn(url: string, response: Response, method: Method): Promise<SluiceError> {
  const { status } = response;
  if (status < 400) {
    await response.body?.cancel();
    const target = response.headers.get('location') ?? 'another address';
    const message = `${url} redirects to ${target}. The token was not sent there; use the deployment's own address.`;
    return new SluiceError('SERVICE_UNEXPECTED_REDIRECT', message, status);
  }
  const reply = await readReply(url, response, method);
  if (!isEnvelope(reply)) return strangeReply(url, response, method);
  const message = reply.errors.join('\n') || reply.context_hint;
  return new SluiceError(reply.error_code ?? 'STATE_BLOCKED', message, status, reply);
}

/** Makes one request, and throws a `SluiceError` for anything but success. */
export async function send(
  { url, token, fetch: request = fetch }: Connection,
  method: Method,
  path: string,
  { query = {}, body, upload }: Call = {},
): Promise<Response> {
  const target = new URL(url.replace(/\/+$/, '') + path);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) target.searchParams.set(name, String(value));
  }
  const waiting = new AbortController();
  const timer = upload ? undefined : setTimeout(() => waiting.abort(), PATIENCE_MS);
  const response = await request(target, {
    method,
    headers: { authorization: `Bearer ${token}`, ...(!upload && { 'content-type': 'application/json' }) },
    body: upload ?? JSON.stringify(body),
    redirect: 'manual',
    signal: waiting.signal,
  })
    .catch((error) => {
      if (!waiting.signal.aborted) throw connectionFailure(url, error, method);
      throw new SluiceError(
        'NETWORK_TIMEOUT',
        `${url} did not answer within ${PATIENCE_MS / 1000} s.${doubtAbout(method)}`,
      );
    })
    .finally(() => clearTimeout(timer));
  if (!response.ok) throw await refusalIn(url, response, method);
  return response;
}
