import { AGENT_ACTIONS } from '../../engine/base/errors/catalogue.ts';
import { eventPath, statusPath } from '../../engine/definition/trigger/hook-path.ts';
import { PHASES } from '../../engine/run/log/seal.ts';
import { argumentSchema } from '../operations/arguments.ts';
import type { Operation, Route } from '../operations/operation.ts';
import { takesJsonBody } from './handler.ts';

export const KEYS_PATH = '/.well-known/sluice-keys.json';

const PATH_ARGUMENT = /:(\w+)(?:\{[^}]*\})?/g;

const TEXT = { type: 'string' };
const TEXTS = { type: 'array', items: TEXT };

const ENVELOPE = {
  type: 'object',
  description: 'The reply of every call that moves a run, and of every refusal.',
  required: [
    'command',
    'run_id',
    'run_version',
    'status',
    'context_hint',
    'next_actions',
    'warnings',
    'errors',
  ],
  properties: {
    command: TEXT,
    run_id: TEXT,
    run_version: { type: 'integer' },
    status: { enum: ['ok', 'error', 'blocked', 'confirm_required'] },
    context_hint: TEXT,
    next_actions: { type: 'array', items: { type: 'object' } },
    warnings: TEXTS,
    errors: TEXTS,
    run_phase: { enum: PHASES },
    error_code: TEXT,
    error_details: { type: 'object' },
    agent_action: { enum: Object.keys(AGENT_ACTIONS) },
    gate: { type: 'object' },
  },
};

const json = (schema: object) => ({ 'application/json': { schema } });

export const templatedPath = ({ path }: Route): string => path.replace(PATH_ARGUMENT, '{$1}');

function parameters({ args, required = [] }: Operation, route: Route, inPath: string[]) {
  const elsewhere = [route.jsonBody, ...Object.values(route.headers ?? {})];
  const inUrl =
    takesJsonBody(route) && !route.jsonBody
      ? inPath
      : Object.keys(args).filter((name) => !elsewhere.includes(name));
  const headers = Object.entries(route.headers ?? {}).map(([header, name]) => [
    header,
    `In place of \`${name}\`.`,
  ]);
  if (route.method !== 'GET' && inPath.includes('run_id')) headers.push(['If-Match', "The run's ETag."]);
  return [
    ...inUrl.map((name) => ({
      name,
      in: inPath.includes(name) ? 'path' : 'query',
      required: required.includes(name),
      description: args[name]?.description,
      schema: args[name],
    })),
    ...headers.map(([name, description]) => ({ name, in: 'header', description, schema: TEXT })),
  ];
}

function requestBody(operation: Operation, route: Route, inPath: string[]) {
  if (route.upload) return { required: true, content: { 'application/octet-stream': {} } };
  if (!takesJsonBody(route)) return undefined;
  if (route.jsonBody) return { content: json(operation.args[route.jsonBody] ?? {}) };
  const schema = argumentSchema(operation, inPath);
  const text = route.textBody && { 'application/yaml': { schema: TEXT } };
  return { required: 'required' in schema, content: { ...json(schema), ...text } };
}

function describe(operation: Operation, route: Route) {
  const inPath = [...route.path.matchAll(PATH_ARGUMENT)].flatMap(([, name]) => name ?? []);
  const content = route.replyType ? { [route.replyType]: { schema: TEXT } } : json({ type: 'object' });
  return {
    operationId: operation.name,
    summary: operation.title,
    description: operation.description,
    security: operation.roles.map((role) => ({ bearer: [role] })),
    parameters: parameters(operation, route, inPath),
    requestBody: requestBody(operation, route, inPath),
    responses: {
      '2XX': { description: 'The call did its job.', content },
      default: { description: 'A refusal.', content: json({ $ref: '#/components/schemas/Envelope' }) },
    },
  };
}

const open = (operationId: string, summary: string) => ({
  get: {
    operationId,
    summary,
    security: [],
    responses: { 200: { description: summary, content: json({ type: 'object' }) } },
  },
});

const inPathOf = (path: string) =>
  [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: 'path', required: true, schema: TEXT }));

/** Each workflow's file sets the body and the authentication of its webhooks, so only the addresses are described. */
const HOOKS = [
  ['post', '/hooks/{workflow_id}', 'deliver', 'Start a run by webhook, unless `trigger.path` moves it'],
  ['post', eventPath('{workflow_id}', '{event}'), 'deliver_event', 'Send an event by webhook'],
  ['get', statusPath('{workflow_id}', '{run_id}'), 'read_result', "Read a result, with its delivery's token"],
] as const;

export function openApiDocument(operations: readonly Operation[], version: string): object {
  const paths: Record<string, object> = {
    '/healthz': open('get_health', 'Whether the deployment is up'),
    '/openapi.json': open('get_openapi', 'This document'),
    [KEYS_PATH]: open('get_keys', 'The public key that signs exports, as a JWK set'),
  };
  for (const [method, path, operationId, summary] of HOOKS) {
    const responses = { default: { description: 'What became of it.', content: json({ type: 'object' }) } };
    const input = method === 'get' ? { security: [{ bearer: [] }] } : { requestBody: { content: json({}) } };
    paths[path] = { [method]: { operationId, summary, parameters: inPathOf(path), ...input, responses } };
  }
  for (const operation of operations) {
    const { route } = operation;
    if (!route) continue;
    const path = templatedPath(route);
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: describe(operation, route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Sluice', version },
    paths,
    components: {
      schemas: { Envelope: ENVELOPE },
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
    },
  };
}
