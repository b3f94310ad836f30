import { deepStrictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { LiveRun } from '../../durable-objects/run/live-run.ts';
import { fault, WorkflowError } from '../../engine/base/errors/workflow-error.ts';
import { jsonBytes } from '../../engine/base/json.ts';
import { directoryOf } from '../../engine/base/people.ts';
import { loadWorkflow } from '../../engine/definition/workflow/load.ts';
import { Workflow } from '../../engine/definition/workflow/workflow.ts';
import { replay } from '../../engine/run/apply.ts';
import { runRecord } from '../../engine/views/record/record.ts';
import { recordKey } from '../../engine/views/record/signature.ts';
import { methodsOf } from './run-methods.ts';

export const START = Date.UTC(2031, 0, 1);

export const RECORD_KEY = recordKey(new Uint8Array(32));

export const caller = (by, roles) => ({
  identity: { by, by_source: 'authenticated', channel: 'rest' },
  roles,
});
export const AGENT = caller('bot', ['agent']);
export const APPROVER = caller('ada', ['approver']);
export const ADMIN = caller('admin', ['admin']);

const step = (execution) => (fields) => ({ description: 'A step.', execution, ...fields });
export const [agent, auto, guard, finalizer] = ['agent', 'auto', 'guard', 'finalizer'].map(step);
export const gated = (fields) => agent({ trust: 'human_confirmed', ...fields });

export const transient = (message = 'Try again.') => fault('SERVICE_HTTP_5XX', message);
export const never = () => new Promise(() => {});

const STOCK_HANDLERS = {
  ok: () => ({ kind: 'success', output: { ok: true } }),
  echo: ({ params }) => ({ kind: 'success', output: params }),
  boom: () => ({ kind: 'failure', error: fault('ENGINE_HANDLER_FAILED', 'It broke.') }),
  quit: () => ({ kind: 'abort', message: 'Not worth doing.' }),
  hang: never,
};

const overJson = (value) => JSON.parse(JSON.stringify(value));
const settle = () => new Promise((resolve) => setImmediate(resolve));

export function compile(steps, { files = {}, ...top } = {}) {
  const source = JSON.stringify({ id: 'job', name: 'Job', version: 1, ...top, steps });
  const { definition, errors } = loadWorkflow(source, { readFile: (path) => files[path] });
  deepStrictEqual(errors, []);
  return new Workflow(definition);
}

/**
 * One run on the real engine and the real methods, with storage in memory and time that moves only when told.
 * `code` maps a handler's or adapter's name to a function from its call to a `CallResult` or a `WorkflowError`.
 */
export class SimulatedRun {
  id = randomUUID();
  now = START;
  alarmAt = null;
  log = [];
  sideNotes = [];
  calls = [];
  reports = [];
  errors = [];
  codeVersion = 'v1';
  groups = {};
  people = {};
  #timers = new Set();
  #life = 0;
  #callers = new Set();

  constructor(
    steps,
    { code = {}, adapterTraits = {}, admit = () => ({ kind: 'admitted' }), family, workflow, ...top } = {},
  ) {
    this.family = family;
    this.admit = admit;
    this.workflow = workflow ?? compile(steps, top);
    this.workflows = new Map([[this.workflow.hash, this.workflow]]);
    this.code = { ...STOCK_HANDLERS, ...code };
    this.adapterTraits = adapterTraits;
    this.crash();
  }

  /** Loses all that is in memory. Whatever was running can no longer be heard from. */
  crash() {
    const life = ++this.#life;
    const whileAlive = (result) => (life === this.#life ? result : never());
    const notes = (kind) => this.sideNotes.filter((note) => note.kind === kind);
    this.#timers.clear();
    for (const fail of this.#callers) fail(new Error('The object was reset.'));
    this.service = this.serve({
      store: {
        entries: () => overJson(this.log),
        commit: ({ entries, sideNotes }, alongside) => {
          this.log.push(...overJson(entries));
          this.sideNotes.push(...overJson(sideNotes));
          alongside();
        },
        successor: () => notes('successor')[0]?.runId,
        traceBatches: (name, after = 0) =>
          notes('trace').flatMap(({ batch }) => (batch.task === name && batch.id > after ? batch : [])),
        traceBytes: () => notes('trace').reduce((sum, { batch }) => sum + jsonBytes(batch), 0),
        lastTraceIds: () => new Map(notes('trace').map(({ batch }) => [batch.task, batch.id])),
        refusals: () => ({ records: notes('refusal').map(({ record }) => record), capped: false }),
      },
      alarms: {
        getAlarm: async () => this.alarmAt,
        setAlarm: async (time) => (this.alarmAt = time),
        deleteAlarm: async () => (this.alarmAt = null),
      },
      code: {
        version: this.codeVersion,
        handler: (name) => this.code[name] && {},
        adapter: (name) => this.code[name] && this.adapterTraits,
        driver: this.driver,
        hasSecret: () => false,
        people: this.people,
        group: (name) => this.groups[name],
        person: (alias) => directoryOf(this).person(alias),
        perform: async (call, signal) => {
          this.calls.push({ ...call, signal, at: this.now - START });
          const result = await this.code[call.handler ?? call.adapter](call, signal);
          return whileAlive(result instanceof WorkflowError ? { kind: 'failure', error: result } : result);
        },
      },
      admitCall: async (limit) => whileAlive(await this.admit(limit)),
      restart: this.restart,
      jobs: (host) => this.jobs?.(host) ?? [],
      now: () => this.now,
      newId: randomUUID,
      after: (ms, action) => {
        const timer = { at: this.now + ms, action };
        this.#timers.add(timer);
        return () => this.#timers.delete(timer);
      },
      workflow: async (hash) => this.workflows.get(hash) ?? Promise.reject(new Error('No such definition.')),
      currentWorkflow: async (id) => this.family?.registry.get(id),
      runs: this.family?.callsBetween(whileAlive),
      line: (workflowId, subject) => this.family.line(workflowId, subject, whileAlive),
      enqueue: (ticket) => Promise.resolve((this.family ?? this).queue?.report(ticket)).finally(whileAlive),
      shareTicket: () => {},
      rolesOf: async (name) => this.roles?.[name],
      report: async (summary) => this.report(summary),
      keyHolder: async () => this.keyHolder ?? this.id,
      publicUrl: async () => 'https://sluice.example',
      claimToken: (gateId) => `token-${gateId}`,
      recordKey: () => RECORD_KEY,
      logError: (_, error) => this.errors.push(error),
      reset: () => this.crash(),
    });
  }

  /** Stands for the object's present life: after a crash, it is false for good. */
  get isAlive() {
    const life = this.#life;
    return () => life === this.#life;
  }

  serve(platform) {
    return methodsOf(new LiveRun(platform));
  }

  /** A call from another object, which fails if this one crashes before it answers. */
  receive(method, request, argument) {
    return new Promise((resolve, reject) => {
      this.#callers.add(reject);
      this.service[method](request, argument)
        .then(resolve, reject)
        .finally(() => this.#callers.delete(reject));
    });
  }

  report(summary) {
    this.reports.push(overJson(summary));
  }

  /** Lets time pass, firing timers and the alarm as they come due. */
  async pass(ms) {
    const end = this.now + ms;
    for (await settle(); await this.#fireNext(end); await settle());
    for (const peer of this.#peers) peer.now = end;
  }

  get #nextTimer() {
    const [timer] = [...this.#timers].sort((a, b) => a.at - b.at);
    return { run: this, timer, at: Math.min(timer?.at ?? Infinity, this.alarmAt ?? Infinity) };
  }

  /** The runs that share its clock. */
  get #peers() {
    return this.family ? [...this.family.runs.values()] : [this];
  }

  async #fireNext(end) {
    const [{ run, timer, at }] = this.#peers.map((peer) => peer.#nextTimer).sort((a, b) => a.at - b.at);
    if (at > end || at === Infinity) return false;
    for (const peer of this.#peers) peer.now = Math.max(peer.now, at);
    if (at === run.alarmAt) {
      run.alarmAt = null;
      await run.service.alarm();
    } else {
      run.#timers.delete(timer);
      timer.action();
    }
    return true;
  }

  /** Makes a call, and lets as much time pass as it waits for. */
  async call(method, argument, { by = AGENT, ...request } = {}) {
    let answered = false;
    const response = this.service[method](
      { runId: this.id, caller: by, command: method, ...request },
      argument,
    );
    const note = () => (answered = true);
    response.then(note, note);
    for (await settle(); !answered && (await this.#fireNext(Infinity)); await settle());
    const { reply } = await response;
    return reply instanceof ReadableStream ? new Response(reply).json() : overJson(reply);
  }

  start(params = {}, { wait = true, drive, ...options } = {}) {
    return this.call('start', { definitionHash: this.workflow.hash, params, wait, drive }, options);
  }

  answer(name, params = {}, { item, pass, trace, nonce, drive, callId, ...options } = {}) {
    return this.call('executeStep', { step: name, item, pass, params, trace, nonce, drive, callId }, options);
  }

  get gateId() {
    return this.log.findLast(({ type }) => type === 'gate_opened').data.gate_id;
  }

  choose(choice, { by = APPROVER, ...answer } = {}) {
    return this.call('answerGate', { gateId: this.gateId, choice, ...answer }, { by });
  }

  state(options = {}) {
    return this.call('state', options);
  }

  /** The record, checked to be what the stored log yields by itself. */
  async record() {
    const record = await this.call('record');
    const state = replay(overJson(this.log));
    const { definition } = this.workflows.get(state.pinned.data.definition_hash);
    deepStrictEqual(overJson(runRecord(state, definition)), record);
    deepStrictEqual(this.errors, []);
    return record;
  }
}

export async function started(steps, { params, wait, drive, ...options } = {}) {
  const run = new SimulatedRun(steps, options);
  run.reply = await run.start(params, { wait, drive });
  return run;
}

export const offered = (reply) =>
  reply.next_actions.map(({ instruction }) => instruction.call_with.command ?? instruction.tool);
export const skipKinds = ({ skip_details = {} }) =>
  Object.fromEntries(Object.entries(skip_details).map(([name, { kind }]) => [name, kind]));
