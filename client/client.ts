import type { ErrorCode } from '../engine/base/errors/catalogue.ts';
import type { Grant } from '../engine/base/identity.ts';
import type { Json } from '../engine/base/json.ts';
import type { DryRunReply } from '../engine/run/outcome.ts';
import type { ListedRun, OpenGate, Replies, RunPage } from '../engine/views/api.ts';
import type { Envelope } from '../engine/views/reply/envelope.ts';
import type * as Api from './requests.ts';
import { SluiceError } from './sluice-error.ts';
import { type Call, type Connection, type Method, readReply, send } from './transport.ts';

const LARGEST_PAGE = 200;

/** A URL would drop an empty or dotted segment, and the call would go to another route. */
function segment(name: string, code: ErrorCode, noun: string): string {
  if (/^\.{0,2}$/.test(name)) throw new SluiceError(code, `There is no ${noun} '${name}'.`);
  return encodeURIComponent(name);
}

const runPath = (id: string) => `/v1/runs/${segment(id, 'STATE_RUN_NOT_FOUND', 'run')}`;
const workflowPath = (id: string) => `/v1/workflows/${segment(id, 'STATE_WORKFLOW_NOT_FOUND', 'workflow')}`;
const filePath = (path: string) => `/v1/files/${segment(path, 'RESOURCE_FETCH_FAILED', 'file')}`;

/**
 * A deployment's REST API, for any runtime that has `fetch`. A refused call throws a `SluiceError`. A step that ran
 * and failed does not throw: it gives an envelope whose `status` is `error`.
 */
export class SluiceClient {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get url(): string {
    return this.#connection.url;
  }

  /** Calls any route that answers with JSON. The reply's shape is not checked. */
  async request<Reply extends object>(method: Method, path: string, call?: Call): Promise<Reply> {
    return (await readReply(this.url, await send(this.#connection, method, path, call), method)) as Reply;
  }

  registerWorkflow(body: Api.WorkflowSource): Promise<Replies['register_workflow']> {
    return this.request('POST', '/v1/workflows', { body });
  }

  validateWorkflow(body: Api.WorkflowSource): Promise<Replies['validate_workflow']> {
    return this.request('POST', '/v1/workflows/validate', { body });
  }

  /** Every workflow, whatever the number of pages. */
  listWorkflows(): Promise<Replies['list_workflows']> {
    return this.#allWorkflows('/v1/workflows');
  }

  listRegistrations(): Promise<Replies['list_registrations']> {
    return this.#allWorkflows('/v1/registrations');
  }

  async getProtocol(workflowId: string): Promise<Replies['get_workflow_protocol']> {
    return this.request('GET', workflowPath(workflowId));
  }

  /** The current definition, or the earlier one with that hash. */
  async getWorkflowDefinition(
    workflowId: string,
    definition_hash?: string,
  ): Promise<Replies['get_workflow_definition']> {
    return this.request('GET', `${workflowPath(workflowId)}/definition`, { query: { definition_hash } });
  }

  async listVersions(
    workflowId: string,
    query?: { cursor?: string; limit?: number },
  ): Promise<Replies['list_workflow_versions']> {
    return this.request('GET', `${workflowPath(workflowId)}/versions`, { query });
  }

  async rollBackWorkflow(
    workflowId: string,
    body: { definition_hash: string; dry_run?: boolean },
  ): Promise<Replies['rollback_workflow']> {
    return this.request('POST', `${workflowPath(workflowId)}/rollback`, { body });
  }

  async deleteWorkflow(workflowId: string): Promise<Replies['delete_workflow']> {
    return this.request('DELETE', workflowPath(workflowId));
  }

  startRun(body: Api.StartRequest): Promise<Envelope> {
    return this.request('POST', '/v1/runs', { body });
  }

  async executeStep(runId: string, step: string, answer: Api.StepAnswer): Promise<Envelope> {
    return this.#act(runId, `steps/${segment(step, 'STEP_NOT_FOUND', 'step')}`, answer);
  }

  /** The reply has a `lease` if there was a task. */
  claimTask(body: Api.ClaimRequest = {}): Promise<Envelope> {
    return this.request('POST', '/v1/tasks/claim', { body });
  }

  /** With 0 seconds it gives the task back. */
  async updateLease(runId: string, leaseId: string, lease_seconds: number): Promise<Envelope> {
    return this.#act(runId, `leases/${segment(leaseId, 'STATE_CLAIM_LOST', 'lease')}`, { lease_seconds });
  }

  async answerGate(runId: string, gateId: string, answer: Api.GateAnswer): Promise<Envelope> {
    return this.#act(runId, `gates/${segment(gateId, 'STATE_BLOCKED', 'gate')}`, answer);
  }

  async reassignGate(runId: string, gateId: string, approvers: string[]): Promise<Envelope> {
    return this.#act(runId, `gates/${segment(gateId, 'STATE_BLOCKED', 'gate')}/reassign`, { approvers });
  }

  /** Every open gate that matches, longest waiting first. */
  async *listGates(filter: Api.GateFilter = {}): AsyncGenerator<OpenGate> {
    for await (const page of this.#pages<Replies['list_gates']>('/v1/gates', filter)) yield* page.gates;
  }

  async sendEvent(
    to: Api.Recipient,
    event: string,
    body: Json = {},
    options?: { idempotency_key?: string },
  ): Promise<Envelope> {
    const [path, subject] =
      typeof to === 'string' ? [runPath(to)] : [workflowPath(to.workflow_id), to.subject];
    const query = { subject, ...options };
    return this.request('POST', `${path}/events/${segment(event, 'STEP_NOT_FOUND', 'event')}`, {
      body,
      query,
    });
  }

  advanceRun(runId: string): Promise<Envelope> {
    return this.#act(runId, 'advance');
  }

  abandonRun(runId: string, options?: { reason?: string }): Promise<Replies['abandon_run']> {
    return this.#act(runId, 'abandon', options);
  }

  abortRun(runId: string, options?: { reason?: string }): Promise<Envelope> {
    return this.#act(runId, 'abort', options);
  }

  resumeRun(runId: string, options?: { from?: string }): Promise<Envelope> {
    return this.#act(runId, 'resume', options);
  }

  upgradeRun(runId: string): Promise<Envelope> {
    return this.#act(runId, 'upgrade');
  }

  reclaimStep(
    runId: string,
    claim:
      | { step: string; item_index?: number; fail?: boolean; cut_off_only?: boolean }
      | { older_than: string },
  ): Promise<Envelope> {
    return this.#act(runId, 'reclaim', claim);
  }

  drainRun(runId: string, options?: { void?: string; expired?: boolean }): Promise<Envelope> {
    return this.#act(runId, 'drain', options);
  }

  cleanUpRun(runId: string, options?: { older_than?: string }): Promise<Replies['cleanup_run']> {
    return this.#act(runId, 'cleanup', options);
  }

  /** What an operator's call would do. It is refused as the real call would be, and changes nothing. */
  dryRun(runId: string, action: Api.OperatorAction, options?: object): Promise<DryRunReply> {
    return this.#act(runId, action, { ...options, dry_run: true });
  }

  async purgeRun(
    runId: string,
    query?: { older_than?: string; dry_run?: boolean },
  ): Promise<Replies['purge_run']> {
    return this.request('DELETE', runPath(runId), { query });
  }

  /** Every run that matches, in the order of `GET /v1/runs`. A page is fetched when the one before is used up. */
  async *listRuns(filter: Api.RunFilter = {}): AsyncGenerator<ListedRun> {
    for await (const page of this.#pages<RunPage<ListedRun>>('/v1/runs', { ...filter, detail: true }))
      yield* page.runs;
  }

  async getStats(query: Api.StatsFilter = {}): Promise<Replies['get_stats']> {
    return this.request('GET', '/v1/stats', { query });
  }

  async getRunState(
    runId: string,
    query?: {
      include_steps?: boolean;
      include_outputs?: boolean;
      include_statuses?: boolean;
      wait_seconds?: number;
    },
  ): Promise<Exclude<Replies['get_run_state'], { unchanged: boolean }>> {
    return this.request('GET', runPath(runId), { query });
  }

  async getRecord(runId: string): Promise<Replies['get_run_record']> {
    return this.request('GET', `${runPath(runId)}/record`);
  }

  async getTimeline(runId: string, query?: { verbose?: boolean }): Promise<Replies['get_run_timeline']> {
    return this.request('GET', `${runPath(runId)}/timeline`, { query });
  }

  async getAttempts(runId: string): Promise<Replies['get_run_attempts']> {
    return this.request('GET', `${runPath(runId)}/attempts`);
  }

  async getDefinition(runId: string): Promise<Replies['get_run_definition']> {
    return this.request('GET', `${runPath(runId)}/definition`);
  }

  /** The signed bundle. It can be tens of megabytes, so reading it is left to the caller. */
  async exportRun(runId: string): Promise<Response> {
    return send(this.#connection, 'GET', `${runPath(runId)}/export`);
  }

  importRun(bundle: Blob): Promise<Replies['import_run']> {
    return this.request('POST', '/v1/runs/import', { upload: bundle });
  }

  createToken(body: Grant & { allow_unregistered?: boolean }): Promise<Replies['create_token']> {
    return this.request('POST', '/v1/tokens', { body });
  }

  listTokens(): Promise<Replies['list_tokens']> {
    return this.request('GET', '/v1/tokens');
  }

  async revokeToken(id: string): Promise<Replies['revoke_token']> {
    return this.request('DELETE', `/v1/tokens/${segment(id, 'RESOURCE_FETCH_FAILED', 'token')}`);
  }

  async putFile(path: string, content: Blob): Promise<Replies['put_file']> {
    return this.request('PUT', filePath(path), { upload: content });
  }

  listFiles(): Promise<Replies['list_files']> {
    return this.request('GET', '/v1/files');
  }

  async deleteFile(path: string): Promise<Replies['delete_file']> {
    return this.request('DELETE', filePath(path));
  }

  async *#pages<Page extends { next_cursor?: string }>(
    path: string,
    filter: Call['query'],
  ): AsyncGenerator<Page> {
    let cursor: string | undefined;
    do {
      const page: Page = await this.request('GET', path, {
        query: { ...filter, limit: LARGEST_PAGE, cursor },
      });
      yield page;
      cursor = page.next_cursor;
    } while (cursor);
  }

  async #allWorkflows<Page extends { workflows: object[]; next_cursor?: string }>(
    path: string,
  ): Promise<Page> {
    const pages: Page[] = [];
    for await (const page of this.#pages<Page>(path, {})) pages.push(page);
    return { ...pages.at(-1), workflows: pages.flatMap(({ workflows }) => workflows) } as Page;
  }

  async #act<Reply extends object>(runId: string, action: string, body: unknown = {}): Promise<Reply> {
    return this.request('POST', `${runPath(runId)}/${action}`, { body });
  }
}
