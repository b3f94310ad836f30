import { timeOf } from '../../base/time.ts';
import type { Capabilities } from '../../definition/capabilities.ts';
import type { Workflow } from '../../definition/workflow/workflow.ts';
import type { Entry, Events } from '../../run/log/entries.ts';
import type { RefusalRecord } from '../../run/log/refusal-record.ts';
import { nextDeadline } from '../../run/write.ts';
import { Transcript } from './transcript.ts';

/** The parts of an export that a run is played from. */
export interface RecordedRun {
  log: Entry[];
  /** Each definition that the run has followed, by hash. */
  workflows: ReadonlyMap<string, Workflow>;
  refusals: RefusalRecord[];
  exportedAt: number;
}

export interface Recording {
  transcript: Transcript;
  refusals: RefusalRecord[];
  /** The ids that the run gave its gates and children, in order. */
  ids: string[];
  /** Its first place in its subject's line. */
  place?: Events['subject_joined'];
  /** It has ended, and has nothing left under way. */
  isOver: boolean;
  /** Up to this time, whatever is not in the log did not happen. */
  knownUntil: number;
}

export const pinnedHashes = (log: Entry[]): string[] =>
  log.flatMap(({ type, data }) =>
    type === 'run_started' || type === 'run_upgraded' ? data.definition_hash : [],
  );

function idsIn({ type, data }: Entry): string[] {
  if (type === 'gate_opened') return [data.gate_id];
  return type === 'attempt_started' && data.child && !data.child.rejoin ? [data.child.run_id] : [];
}

/** No code is run, so none can be missing. */
const withAnyCode = (project: Capabilities): Capabilities => ({
  ...project,
  handler: (name) => project.handler(name) ?? {},
  adapter: (name) => project.adapter(name) ?? {},
});

export function readRecording(
  { log, workflows, refusals, exportedAt }: RecordedRun,
  project: Capabilities,
): Recording {
  const workflowOf = (hash: string) => {
    const workflow = workflows.get(hash);
    if (!workflow) throw new Error(`The definition ${hash} was not given.`);
    return workflow;
  };
  const transcript = new Transcript(log, workflowOf, withAnyCode(project));
  const { state } = transcript.run;
  return {
    transcript,
    refusals,
    ids: log.flatMap(idsIn),
    place: log[1]?.type === 'subject_joined' ? log[1].data : undefined,
    isOver: state.ending !== undefined && state.live.size === 0,
    // A deadline may have passed just before the export, with its alarm still to come.
    knownUntil: Math.max(timeOf(state.last), Math.min(exportedAt, nextDeadline(state) - 1)),
  };
}
