/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx';
import { type Caller, hasRole } from '../../engine/base/identity.ts';
import { definedOnly, type Json } from '../../engine/base/json.ts';
import type { RequestContext } from '../auth/authenticate.ts';
import { httpStatus } from '../http/respond.ts';
import { isEnvelope } from '../operations/failure.ts';
import { invoke } from '../operations/invoke.ts';
import type { CallContext } from '../operations/operation.ts';
import { failureTitle } from '../pages/failure-page.ts';
import { Problem } from '../pages/shell.tsx';
import { Unsent } from '../pages/unsent.tsx';
import { consolePage, SignOut } from './layout.tsx';
import type { OperationName, ReplyOf } from './operations/table.ts';
import { operationNamed } from './operations/table.ts';
import { pageOfForm } from './paths.ts';
import { Refusal, refusalOf } from './refusal.ts';
import { type Session, signedIn } from './session.ts';
import { SIGNED_OUT, takeUnsent, writtenIn } from './unsent-form.tsx';

type Arguments = Record<string, Json | undefined>;

/** One request of a signed-in person. Pages reach the rest of Sluice only through its calls to operations. */
export class Visit {
  readonly caller: Caller;
  #unsent?: URLSearchParams;

  constructor(
    readonly c: RequestContext,
    readonly session: Session,
  ) {
    this.caller = session.caller;
    this.#unsent = takeUnsent(c);
  }

  get context(): CallContext {
    return { env: this.c.env, caller: this.caller, url: this.c.req.url };
  }

  /** A form of this page that was sent while signed out. Unless the page takes it, `page` says what became of it. */
  takeUnsent(): URLSearchParams | undefined {
    const form = this.#unsent;
    this.#unsent = undefined;
    return form;
  }

  get isAdmin(): boolean {
    return hasRole(this.caller, 'admin');
  }

  /** A parameter of the route. */
  param(name: string): string {
    return this.c.req.param(name) ?? '';
  }

  /** A parameter of the query. A form sends an empty one for a filter that is not set. */
  query(name: string): string | undefined {
    return this.c.req.query(name) || undefined;
  }

  async attempt<Name extends OperationName>(
    name: Name,
    args: Arguments,
    guards?: Pick<CallContext, 'ifVersion' | 'formId'>,
  ): Promise<ReplyOf<Name> | Refusal> {
    const operation = operationNamed(name);
    const result = await invoke(operation, definedOnly(args), { ...this.context, ...guards });
    const [{ reply }, status] = [result, httpStatus(result)];
    if (status >= 400 && isEnvelope(reply)) return refusalOf(operation, this.caller, status, reply);
    return reply as ReplyOf<Name>;
  }

  /** A refusal ends the request, with a page that says why. */
  async ask<Name extends OperationName>(name: Name, args: Arguments = {}): Promise<ReplyOf<Name>> {
    const reply = await this.attempt(name, args);
    if (reply instanceof Refusal) throw reply;
    return reply;
  }

  /** Where others reach this deployment: its public address, or else the one that this person is using. */
  get origin(): string {
    return new URL(this.c.env.SLUICE_PUBLIC_URL?.trim() || this.c.req.url).origin;
  }

  page(options: Parameters<typeof consolePage>[2], content: Child): Response {
    const unsent = this.#unsent && (
      <Unsent typed={writtenIn(this.#unsent)}>
        <p>
          <strong>Nothing was changed.</strong> {SIGNED_OUT}
        </p>
      </Unsent>
    );
    return consolePage(this.c, this.session, options, [unsent, content]);
  }
}

function explain({ status, message }: Refusal): [title: string, advice: string] {
  if (status === 404)
    return [
      'Nothing is here',
      'It may have been deleted, or belong to a workflow that your token does not cover.',
    ];
  return [status === 403 ? 'Your token does not allow this' : failureTitle(status), message];
}

export const visited = (handle: (visit: Visit) => Response | Promise<Response>) =>
  signedIn(async (c, session) => {
    const visit = new Visit(c, session);
    try {
      return await handle(visit);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const [title, advice] = explain(error);
      const other = error.status === 403 && (
        <SignOut label="Sign in as someone else" next={pageOfForm(c.req.url)} />
      );
      return visit.page({ title, status: error.status }, [<Problem title={title}>{advice}</Problem>, other]);
    }
  });
