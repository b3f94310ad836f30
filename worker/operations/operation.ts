import type { FromSchema, JSONSchema } from 'json-schema-to-ts';
import type { Env } from '../../durable-objects/base/env.ts';
import type { Caller, Role } from '../../engine/base/identity.ts';
import type { JsonObject } from '../../engine/base/json.ts';
import type { Replies } from '../../engine/views/api.ts';
import type { Envelope } from '../../engine/views/reply/envelope.ts';
import type { RunPosition } from '../../engine/views/run-position.ts';

/** What is known of a call besides its arguments. */
export interface CallContext {
  env: Env;
  caller: Caller;
  /** The URL that the request came to. */
  url: string;
  /** The caller's span, as it was sent. */
  traceparent?: unknown;
  /** Told of each run that the call reaches, for the log. */
  onRun?(position: RunPosition): void;
  /** Absent where a request ends by itself when its caller goes. */
  hasHungUp?(): Promise<boolean>;
  /** From `If-Match`. */
  ifVersion?: number;
  /** The same for each sending of one console form, and hard to guess. */
  formId?: string;
  /** The request's body, on a route with `upload`. */
  bytes?: Uint8Array;
}

/** A refusal is thrown as a `WorkflowError`, or returned as the envelope. */
export interface OperationResult<Reply = object> {
  /** Sent as JSON, except that bytes, and a stream of JSON text, are sent as they are. */
  reply: Reply | Envelope;
  /** The version of the run that the reply is about. */
  version?: number;
  position?: RunPosition;
  created?: boolean;
}

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** `:name` takes an argument from one segment, and `:name{.+}` from the rest of the path. */
  path: string;
  /** The body is not JSON arguments but bytes, this many at most. */
  upload?: { maxBytes: number };
  /** The argument that a body is taken for when its content type is not JSON. */
  textBody?: string;
  /** The argument that the whole JSON body is taken for. */
  jsonBody?: string;
  /** An argument that the query may give several times. It gets a line for each. */
  repeated?: string;
  /** The content type of a reply that is bytes, if they are text. */
  replyType?: string;
  /** Arguments that may come as a header, by that header's name. */
  headers?: Record<string, string>;
}

interface Tool {
  /** MCP's hints, by which clients decide what needs the user's consent. */
  annotations: {
    readOnlyHint: boolean;
    destructiveHint: boolean;
    idempotentHint: boolean;
    openWorldHint: boolean;
  };
  /** Arguments that are for REST, and are not offered to models. */
  unlisted?: readonly string[];
}

export const READS = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
/** Moving a run can set off auto steps, which call other services. */
export const MOVES_RUN = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: true,
};

type ArgumentSchemas = Record<string, Exclude<JSONSchema, boolean>>;

interface Declaration<Name, Schemas, Required, Args, Result> {
  name: Name;
  /** A few words, for lists and headings. */
  title: string;
  description: string;
  /** Any one of these will do, and so does `admin`. */
  roles: readonly Role[];
  /** The run checks the role itself, so that its refusal can say how to wait for someone who has it. */
  roleCheckedByRun?: true;
  /** It reaches beyond any one workflow, so a token confined to some may not call it. */
  unconfinedOnly?: true;
  args: Schemas;
  required?: Required;
  /** By default unknown arguments are ignored, with a warning. With `pass`, `perform` is given their names. */
  unknownArguments?: 'refuse' | 'pass';
  tool?: Tool;
  route?: Route;
  perform(args: Args, context: CallContext, unknownNames: readonly string[]): Promise<Result>;
}

/** One thing that a caller can ask for. MCP, REST, the console, links and Slack all call it through `invoke`. */
export type Operation<Name = string, Reply = object> = Declaration<
  Name,
  ArgumentSchemas,
  readonly string[],
  JsonObject,
  OperationResult<Reply>
>;

/** The reply that the client expects, if it calls the operation. A stream is the JSON text of that reply. */
type Promised<Name> = Name extends keyof Replies ? Replies[Name] | ReadableStream : object;

/** What is left of a reply's type without its refusals. */
type Success<Reply> = [Reply] extends [Envelope] ? Reply : Exclude<Reply, Envelope>;

/** The schema of an argument that is any JSON object. */
export const ANY_OBJECT = { type: 'object', additionalProperties: true } as const;

type Arguments<Schemas extends ArgumentSchemas, Required extends readonly string[]> = FromSchema<
  { type: 'object'; properties: Schemas; required: Required; additionalProperties: false },
  { keepDefaultedPropertiesOptional: true; deserialize: [{ pattern: typeof ANY_OBJECT; output: JsonObject }] }
>;

/** Infers the arguments' type from their schemas, and the reply's from `perform`. */
export function defineOperation<
  const Name extends string,
  const Schemas extends ArgumentSchemas,
  Result extends OperationResult<Promised<Name>>,
  const Required extends readonly (keyof Schemas & string)[] = [],
  Args = Arguments<Schemas, Required>,
>(declaration: Declaration<Name, Schemas, Required, NoInfer<Args>, Result>) {
  // `invoke` checks the arguments against the very schemas that `Args` is derived from.
  return declaration as unknown as Operation<Name, Success<Result['reply']>>;
}
