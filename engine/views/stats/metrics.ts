import { isEnded, PHASES } from '../../run/log/seal.ts';
import { bucketsOf, countIn, countsOf, isEmpty, partOf, type Tally, totalMs } from './tally.ts';

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number, suffix?: string];

interface Metric {
  type: 'counter' | 'gauge' | 'histogram';
  help: string;
  /** Those of one workflow. */
  samples(tally: Tally): Sample[];
}

/** From a tenth of a second to a week. */
const BOUNDS_SECONDS = [0.1, 1, 10, 60, 600, 3600, 14_400, 86_400, 604_800];

function histogram(durations: Tally): Sample[] {
  if (isEmpty(durations)) return [];
  const buckets = bucketsOf(durations);
  const upTo = (seconds: number) =>
    buckets.reduce((sum, [ms, count]) => (ms <= 1000 * seconds ? sum + count : sum), 0);
  return [
    ...BOUNDS_SECONDS.map((bound): Sample => [{ le: String(bound) }, upTo(bound), '_bucket']),
    [{ le: '+Inf' }, upTo(Infinity), '_bucket'],
    [{}, totalMs(durations) / 1000, '_sum'],
    [{}, upTo(Infinity), '_count'],
  ];
}

const single =
  (name: string) =>
  (tally: Tally): Sample[] => [[{}, countIn(tally, name)]];

const labelled = (label: string, tally: Tally): Sample[] =>
  countsOf(tally).map(([name, count]) => [{ [label]: name }, count]);

const byStep = (samples: Metric['samples']) => (tally: Tally) => {
  const steps = partOf(tally, 'steps');
  return Object.keys(steps).flatMap((step) =>
    samples(partOf(steps, step)).map(([labels, ...rest]): Sample => [{ step, ...labels }, ...rest]),
  );
};

const METRICS: Record<string, Metric> = {
  sluice_runs_started_total: {
    type: 'counter',
    help: 'Runs started.',
    samples: (tally) => single('started')(partOf(tally, 'runs')),
  },
  sluice_runs_ended_total: {
    type: 'counter',
    help: 'Endings, by phase. A run that is resumed ends again.',
    samples: (tally) =>
      PHASES.filter(isEnded).map((phase) => [{ phase }, countIn(partOf(tally, 'endings'), phase)]),
  },
  sluice_runs_open: {
    type: 'gauge',
    help: 'Runs that have not ended.',
    samples: (tally) => single('open')(partOf(tally, 'runs')),
  },
  sluice_runs_stuck: { type: 'gauge', help: 'Runs that need an operator.', samples: single('stuck') },
  sluice_gates_open: { type: 'gauge', help: 'Gates that wait for a person.', samples: single('open_gates') },
  sluice_tasks_waiting: {
    type: 'gauge',
    help: 'Agent tasks that wait in the queue.',
    samples: single('waiting_tasks'),
  },
  sluice_run_duration_seconds: {
    type: 'histogram',
    help: 'From start to ending.',
    samples: (tally) => histogram(partOf(tally, 'ending_ms')),
  },
  sluice_step_failures_total: {
    type: 'counter',
    help: 'Failures of a step.',
    samples: byStep(single('failures')),
  },
  sluice_step_refusals_total: {
    type: 'counter',
    help: 'Answers refused.',
    samples: byStep(single('refusals')),
  },
  sluice_step_duration_seconds: {
    type: 'histogram',
    help: 'From when a step could begin until it completed or failed.',
    samples: byStep((step) => histogram(partOf(step, 'ms'))),
  },
  sluice_gate_choices_total: {
    type: 'counter',
    help: 'Gates closed, by choice.',
    samples: byStep((step) => labelled('choice', partOf(partOf(step, 'gate'), 'choices'))),
  },
  sluice_gate_wait_seconds: {
    type: 'histogram',
    help: 'From opening until answered or expired.',
    samples: byStep((step) => histogram(partOf(partOf(step, 'gate'), 'ms'))),
  },
  sluice_model_tokens_total: {
    type: 'counter',
    help: "A driver's tokens, by kind.",
    samples: byStep((step) => labelled('kind', partOf(step, 'tokens'))),
  },
};

const escaped = (value: string) => value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');

/** In the text format of Prometheus, version 0.0.4. */
export function metricsText(tallies: [workflow: string, tally: Tally][]): string {
  const lines = Object.entries(METRICS).flatMap(([name, { type, help, samples }]) => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${type}`,
    ...tallies.flatMap(([workflow, tally]) =>
      samples(tally).map(([labels, value, suffix = '']) => {
        const pairs = Object.entries({ workflow, ...labels }).map(
          ([label, text]) => `${label}="${escaped(text)}"`,
        );
        return `${name}${suffix}{${pairs.join(',')}} ${value}`;
      }),
    ),
  ]);
  return `${lines.join('\n')}\n`;
}
