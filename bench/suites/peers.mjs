import { withBaseline } from '../support/baseline.mjs';
import { baselineJobs, JOB_WORKFLOWS, sluiceJobs } from '../support/jobs.mjs';
import { median, throughput } from '../support/measure.mjs';
import { atLeast, number, percent, table, times } from '../support/report.mjs';
import { withSluice } from '../support/sluice.mjs';

const TARGETS = {
  review: { ofWorkflows: 2, ofBare: 0.75 },
  chain: { ofWorkflows: 5, ofBare: 0.65 },
};
const LOADS = [1, 32];
const ROUNDS = 3;
/** The runtime evicts an object this long after its last use, and a contender has to pay for its own evictions. */
const EVICTION_MS = 10_000;

const WORKFLOWS = {
  workflows: {
    REVIEW: { name: 'review', className: 'Review' },
    CHAIN: { name: 'chain', className: 'Chain' },
  },
};
const BARE_OBJECT = { durableObjects: { RUNS: { className: 'BareRun', useSQLite: true } } };

const sluiceBy = (door) => (use) =>
  withSluice({ workflows: JOB_WORKFLOWS }, (sluice) => use(sluiceJobs(sluice[door])));
const baseline = (name, bindings) => (use) => withBaseline(name, bindings, (http) => use(baselineJobs(http)));
const CONTENDERS = [
  sluiceBy('mcp'),
  sluiceBy('rest'),
  baseline('cloudflare-workflows', WORKFLOWS),
  baseline('bare-object', BARE_OBJECT),
];

/** A job's rate at each load, with no pause between the loads. */
async function ratesOf(job, { warmUpMs, countMs }) {
  await throughput(job, { callers: LOADS[0], countMs: warmUpMs, deferredMs: 0 });
  const rates = [];
  for (const callers of LOADS) rates.push(await throughput(job, { callers, countMs, deferredMs: 0 }));
  return rates;
}

export default async function peers({ quick }) {
  const spans = quick ? { warmUpMs: 200, countMs: 400 } : { warmUpMs: EVICTION_MS, countMs: 4000 };
  const rates = [];
  const ratios = [];
  for (const [job, targets] of Object.entries(TARGETS)) {
    const measured = CONTENDERS.map(() => []);
    for (let round = 0; round < (quick ? 1 : ROUNDS); round++) {
      for (const [index, serve] of CONTENDERS.entries())
        measured[index].push(await serve((jobs) => ratesOf(jobs[job], spans)));
    }
    for (const [load, callers] of LOADS.entries()) {
      const [mcp, rest, workflows, bare] = measured.map((rounds) => median(rounds.map((at) => at[load])));
      rates.push([job, callers, ...[mcp, rest, workflows, bare].map(number)]);
      for (const [door, rate] of Object.entries({ MCP: mcp, REST: rest })) {
        ratios.push([
          `${job}, ${callers}, ${door}`,
          ...atLeast(rate / workflows, targets.ofWorkflows, times),
          ...atLeast(rate / bare, targets.ofBare, percent),
        ]);
      }
    }
  }
  return [
    table(
      ['Runs a second', 'Callers', 'Sluice, MCP', 'Sluice, REST', 'Cloudflare Workflows', 'Bare object'],
      rates,
    ),
    table(['Job, callers, door', 'Against Workflows', 'Target', 'Of the bare object', 'Target'], ratios),
  ];
}
