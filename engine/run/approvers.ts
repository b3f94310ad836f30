import type { Caller } from '../base/identity.ts';
import { hasRole } from '../base/identity.ts';
import type { Directory } from '../base/people.ts';
import { aliasesOf, mayBeOnePerson, namesWithin, personOf } from '../base/people.ts';
import { quote, quoteList } from '../base/wording.ts';
import { EARLIER_APPROVERS, GROUP, groupIn } from '../definition/workflow/gate-names.ts';
import type { RunContext } from './context.ts';
import type { RunState } from './state.ts';
import type { Gate, Vote } from './task-state.ts';

// The one place that decides who may answer a gate, whichever door they come through.

/** Who may answer an open gate as it stands now. */
export interface AnswerRules {
  /** Without a list, anyone with the approver role may. */
  approvers?: string[];
  exclude?: string[];
  quorum?: number;
}

/** Who has answered a gate of the run or of its descendants, leaving out the gates and children of one step. */
export function votersIn({ gates, children }: RunState, except?: string): string[] {
  const voters = new Set<string>();
  for (const gate of gates.values())
    if (gate.opened.data.step !== except) for (const voter of gate.voters) voters.add(voter);
  for (const { attempt, status } of children.values())
    if (attempt.data.step !== except) for (const voter of status?.voters ?? []) voters.add(voter);
  return [...voters];
}

/** Whom `$earlier_approvers` stands for at a step, and in the children that it starts. */
export const earlierApprovers = (state: RunState, step: string): string[] => [
  ...new Set([...(state.started.data.called?.voters ?? []), ...votersIn(state, step)]),
];

export const keepsApproversApart = ({ workflow, state }: RunContext): boolean =>
  workflow.keepsApproversApart || state.started.data.called?.keeps_approvers_apart === true;

export function answerRules(state: RunState, gate: Gate): AnswerRules {
  const { step, exclude, quorum } = gate.opened.data;
  if (!exclude) return { approvers: gate.approvers, exclude, quorum };
  // Two gates that are open side by side can be answered in either order, so one's keyword binds both.
  const bindsThis = ({ opened: { data }, closed }: Gate) =>
    data.step !== step &&
    data.exclude?.includes(EARLIER_APPROVERS) &&
    (closed?.seq ?? Infinity) > gate.opened.seq;
  const voters = exclude.includes(EARLIER_APPROVERS)
    ? earlierApprovers(state, step)
    : [...state.gates.values()].filter(bindsThis).flatMap((other) => [...other.voters]);
  const named = exclude.filter((name) => name !== EARLIER_APPROVERS);
  return { approvers: gate.approvers, exclude: [...new Set([...named, ...voters])], quorum };
}

/** Whether the gate must be able to tell one person from another. */
const needsKnownPeople = ({ exclude, quorum = 1 }: AnswerRules): boolean =>
  exclude !== undefined || quorum > 1;

/** Whether whoever holds a link may answer. */
export const takesAnonymousAnswers = (rules: AnswerRules): boolean =>
  !rules.approvers && !needsKnownPeople(rules);

/** The people that a list names. Groups are looked up when an answer comes. */
export const peopleIn = (names: string[], directory: Directory): string[] =>
  names
    .flatMap((name) => {
      const group = groupIn(name);
      return group === undefined ? name : (directory.group(group) ?? []);
    })
    .map((name) => personOf(name, directory));

export const unknownGroupIn = (names: string[] = [], directory: Directory): string | undefined =>
  names.map(groupIn).find((group) => group !== undefined && !directory.group(group));

function isExcluded({ exclude = [] }: AnswerRules, by: string, directory: Directory): boolean {
  const names = exclude.flatMap((name) => (groupIn(name) === undefined ? namesWithin(name) : name));
  return peopleIn(names, directory).some((name) => mayBeOnePerson(name, by, directory));
}

export const isUnknownPerson = (by: string, directory: Directory): boolean =>
  /^(?:link|slack):/.test(personOf(by, directory));

export type Bar = 'excluded' | 'lost_group' | 'unknown_person' | 'unlisted';

/** What keeps the one who is recorded as `by` from answering, if anything. Their role is not checked. */
export function barTo(rules: AnswerRules, by: string, directory: Directory): Bar | undefined {
  const { approvers, exclude = [] } = rules;
  const person = personOf(by, directory);
  if (isExcluded(rules, by, directory)) return 'excluded';
  if (unknownGroupIn(exclude, directory) !== undefined) return 'lost_group';
  if (needsKnownPeople(rules) && isUnknownPerson(by, directory)) return 'unknown_person';
  return approvers && !peopleIn(approvers, directory).includes(person) ? 'unlisted' : undefined;
}

/** The same, as a clause. */
export function whyNotApprover(rules: AnswerRules, by: string, directory: Directory): string | undefined {
  switch (barTo(rules, by, directory)) {
    case 'excluded':
      return 'the gate excludes them';
    case 'lost_group':
      return `it excludes the group ${quote(unknownGroupIn(rules.exclude, directory) ?? '')}, which is no longer in the manifest`;
    case 'unknown_person':
      return "it must know who answers, and they are not among the manifest's 'people'";
    case 'unlisted':
      return rules.approvers?.length
        ? `that takes one of the names ${quoteList(rules.approvers)}`
        : 'it has no approvers until an admin reassigns it';
    default:
      return undefined;
  }
}

/** Being an admin is not enough for a gate that names or excludes people. */
export function whyMayNotAnswer(
  { state, capabilities }: RunContext,
  caller: Caller,
  gate?: Gate,
): string | undefined {
  if (!hasRole(caller, 'approver')) return 'that takes the approver role';
  return gate && whyNotApprover(answerRules(state, gate), caller.identity.by, capabilities);
}

export const mayAnswer = (run: RunContext, caller: Caller, gate: Gate): boolean =>
  whyMayNotAnswer(run, caller, gate) === undefined;

/** The manifest may have tied a voter's name to a person since they voted. */
export function voteOf<Cast extends Pick<Vote, 'by'>>(
  votes: Cast[],
  by: string,
  directory: Directory,
): Cast | undefined {
  return votes.find((vote) => mayBeOnePerson(vote.by, by, directory));
}

/** The votes that count beside this person's. A new manifest may show that a voter is excluded, or is another of them. */
export function otherVotes({ state, capabilities }: RunContext, gate: Gate, by: string): Vote[] {
  const rules = answerRules(state, gate);
  return gate.votes.filter(
    (vote) =>
      !mayBeOnePerson(vote.by, by, capabilities) &&
      !isExcluded(rules, vote.by, capabilities) &&
      voteOf(gate.votes, vote.by, capabilities) === vote,
  );
}

/** An open gate's rules, and the votes that count so far. */
export interface Poll extends AnswerRules {
  votes?: Pick<Vote, 'by' | 'choice'>[];
}

export const pollOf = (state: RunState, gate: Gate): Poll => ({
  ...answerRules(state, gate),
  votes: gate.votes.map(({ by, choice }) => ({ by, choice })),
});

/** Whether a gate is waiting for this person: they may answer it, and have no vote that counts. */
export const isAwaited = (poll: Poll, by: string, directory: Directory): boolean =>
  !barTo(poll, by, directory) && !voteOf(poll.votes ?? [], by, directory);

export const awaits = ({ state, capabilities }: RunContext, caller: Caller, gate: Gate): boolean =>
  hasRole(caller, 'approver') && isAwaited(pollOf(state, gate), caller.identity.by, capabilities);

/** Those whom a gate names and still waits for, each once. */
export const awaitedPeople = (poll: Poll, directory: Directory): string[] =>
  [...new Set(peopleIn(poll.approvers ?? [], directory))].filter((person) =>
    // They are known to be listed, and searching the list again for each would take quadratic time.
    isAwaited({ ...poll, approvers: undefined }, person, directory),
  );

/** Every way in which a list could name this person. */
export function namesFor(by: string, directory: Directory): string[] {
  const person = personOf(by, directory);
  const groups = Object.keys(directory.groups).map((group) => GROUP + group);
  return [
    ...aliasesOf(person, directory),
    ...groups.filter((group) => peopleIn([group], directory).includes(person)),
  ];
}
