import { randomUUID } from 'node:crypto';
import { ENGINE_CALLER } from '../../durable-objects/run/api.ts';
import { compile, SimulatedRun, START } from './simulated-run.ts';

/**
 * Simulated runs that share a clock, a registry and their code, and can call each other. `workflows` maps an id to
 * `{ steps, ...top }`. `network` sees each call between runs as `(method, send)`, and may lose, delay or repeat it.
 */
export class SimulatedFamily {
  runs = new Map();
  /** By workflow id and subject, the places in line. */
  lines = new Map();
  /** The class of its runs. */
  Run = SimulatedRun;
  network = (_method, send) => send();

  constructor(workflows, options = {}) {
    this.options = options;
    this.registry = new Map(
      Object.entries(workflows).map(([id, { steps, ...top }]) => [id, compile(steps, { id, ...top })]),
    );
  }

  /** The object with this id, which is empty until a run is started in it. */
  run(id = randomUUID()) {
    if (this.runs.has(id)) return this.runs.get(id);
    const [{ now = START } = {}] = this.runs.values();
    const [workflow] = this.registry.values();
    const run = new this.Run(undefined, { ...this.options, family: this, workflow });
    for (const known of this.registry.values()) run.workflows.set(known.hash, known);
    this.runs.set(id, Object.assign(run, { id, now }));
    return run;
  }

  async start(workflowId, params, options) {
    const run = this.run();
    run.workflow = this.registry.get(workflowId);
    run.reply = await run.start(params, options);
    return run;
  }

  /** In order of starting. */
  of(workflowId) {
    return [...this.runs.values()].filter(({ log }) => log[0]?.data.workflow_id === workflowId);
  }

  /** Every call that any run has made to a handler or adapter. */
  get calls() {
    return [...this.runs.values()].flatMap(({ calls }) => calls);
  }

  /** Sends a message, whose result a sender that has crashed meanwhile never hears. */
  async #send(method, send, whileAlive) {
    const result = await this.network(method, send).catch((error) =>
      Promise.resolve(whileAlive()).then(() => Promise.reject(error)),
    );
    return whileAlive(structuredClone(result));
  }

  callsBetween(whileAlive) {
    const ask = (method) => async (runId, argument) => {
      const request = { runId, caller: ENGINE_CALLER, command: method };
      const send = () => this.run(runId).receive(method, request, structuredClone(argument));
      return (await this.#send(method, send, whileAlive)).reply;
    };
    const tellPlace = async (...message) => (await ask('tellPlace')(...message)).standing ?? 'gone';
    return { order: ask('order'), report: ask('childReported'), admit: ask('admit'), tellPlace };
  }

  /** Gives one place at a time, so that every search of a line has to turn its pages. */
  line(workflowId, subject, whileAlive) {
    const name = `${workflowId} ${subject}`;
    const places = this.lines.get(name) ?? [];
    this.lines.set(name, places);
    const indexOf = (ticket) => places.findIndex((place) => place.ticket === ticket);
    function ahead(ticket, after) {
      const before = places.slice(0, Math.max(indexOf(ticket), 0));
      return before.slice(before.findIndex((place) => place.ticket === after) + 1).slice(0, 1);
    }
    const remote =
      (method, action) =>
      (...given) =>
        this.#send(method, async () => action(...given), whileAlive);
    return {
      ahead: remote('ahead', ahead),
      join: remote('join', (place) => {
        if (indexOf(place.ticket) < 0) places.push(place);
        return ahead(place.ticket);
      }),
      leave: remote('leave', (ticket) => {
        if (indexOf(ticket) >= 0) places.splice(indexOf(ticket), 1);
        return places[0];
      }),
    };
  }
}
