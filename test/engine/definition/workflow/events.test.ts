import { expect, it } from 'vitest';
import { sourceOf } from '../../../../engine/definition/workflow/source.ts';
import { accepted, agent, auto, closed, finalizer, soleError } from './support.ts';

const auth = { mode: 'shared_secret', header: 'X-Key', secret_from: 'HOOK' };
const params_map = { repo: 'body.repo', number: 'body.n' };
const steps = {
  hear: auto({ wait: { event: 'reply' }, input_schema: { type: 'object', properties: { text: {} } } }),
};
const desk = (reply, top) => ({
  steps,
  subject: { key: '{{ run.params.repo }}#{{ run.params.number }}' },
  events: { reply: { auth, subject_from: params_map, ...reply } },
  ...top,
});
const giving = (result_map, mode = auth) => ({
  steps: { draft: agent({ output_schema: closed({ text: { type: 'string' } }) }), tidy: finalizer() },
  trigger: { type: 'webhook', auth: mode, result_map },
});

it.each([
  desk({ filter: { path: 'body.kind', value: 'comment' }, dedup: { id_from: 'body.id' } }),
  desk({ subject_from: undefined, run_from: 'query.run' }, { subject: undefined }),
  desk(
    { subject_from: { number: 'body.n' } },
    { params_schema: { type: 'object', properties: { repo: { default: 'a' } } } },
  ),
  giving({ answer: 'context.resources.draft.text' }),
])('accepts %j, and again when it is rolled back to', (workflow) => {
  const { definition, warnings } = accepted(workflow);
  expect([warnings, accepted(sourceOf(definition).source).definition]).toEqual([[], definition]);
});

it.each([
  [/'events.reply.auth' is required/, desk({ auth: undefined })],
  [/exactly one of 'subject_from' and 'run_from'/, desk({ subject_from: undefined })],
  [/exactly one of 'subject_from' and 'run_from'/, desk({ run_from: 'body.run' })],
  [/request path/, desk({ subject_from: 'ticket' })],
  [/no wildcard/, desk({ subject_from: 'body.tickets.*' })],
  [/needs the workflow to have a 'subject'/, desk({}, { subject: undefined })],
  [/subject.key/, desk({}, { subject: { key: '{{ run.params.' } })],
  [/lacks 'number'/, desk({ subject_from: { repo: 'body.repo' } })],
  [/Did you mean 'text'/, desk({ params_map: { txet: 'body.text' } })],
  [/No step waits.*'reply'/, desk({}, { events: { replys: { auth, run_from: 'body.run' } } })],
  [
    /trigger is served at/,
    desk({}, { trigger: { type: 'webhook', auth, params_map, path: '/orders/events/reply/' } }),
  ],
  [/shared_secret/, giving({ a: 'context.resources.draft.text' }, { mode: 'github', secret_from: 'HOOK' })],
  [/context.resources.<step>.<field>/, giving({ a: 'run.params.card' })],
  [/context.resources.<step>.<field>/, giving({ a: 'context.resources.draft' })],
  [/unknown step 'daft'/, giving({ a: 'context.resources.daft.text' })],
  [/allows only 'text'/, giving({ a: 'context.resources.draft.body' })],
  [/finalizer/, giving({ a: 'context.resources.tidy.done' })],
])('refuses with %s', (message, workflow) => expect(soleError(workflow).text).toMatch(message));

it('warns of an event that anyone can send, and notes a path that may give only part of the key', () => {
  const { warnings, notes } = accepted(desk({ auth: { mode: 'none' }, subject_from: 'body.n' }));
  expect([...warnings, ...notes].map(({ message }) => message)).toEqual([
    expect.stringContaining('/hooks/orders/events/reply'),
    expect.stringContaining('must be the whole key'),
  ]);
});

it('notes how a signed request could be replayed', () => {
  const signed = { mode: 'github', secret_from: 'HOOK' };
  const trigger = { type: 'webhook', auth: signed, params_map };
  const notesOn = (reply) =>
    accepted(desk({ auth: signed, ...reply }, { trigger })).notes.map(({ message }) => message);
  const filter = { path: 'body.kind', value: 'comment' };
  expect(notesOn({ filter })).toEqual([]);
  expect(notesOn({})).toEqual([expect.stringContaining("signed for '/hooks/orders' would pass")]);
  expect(notesOn({ filter, dedup: { id_from: 'headers.x-id' } })).toEqual([
    expect.stringContaining("'headers.x-id' is not signed"),
  ]);
});

it('notes a wait that an earlier one would let through, and not waits side by side', () => {
  const notesOf = (more) =>
    accepted({ steps: { ...steps, again: auto({ wait: { event: 'reply' }, ...more }) } }).notes;
  expect(notesOf({ depends_on: ['hear'] })).toMatchObject([
    { message: expect.stringContaining("'hear' had") },
  ]);
  expect(notesOf()).toEqual([]);
});
