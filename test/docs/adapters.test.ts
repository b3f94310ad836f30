import { test } from 'vitest';
import { CATALOGUE } from '../../integrations/adapters/catalogue.ts';
import { expectGenerated, markdownTable } from '../support/docs.ts';

const nameOf = (key, { optional }) => `\`${key}${optional ? '?' : ''}\``;

const parametersOf = ({ params, others, rules = [] }) =>
  [
    ...Object.entries(params).map(([key, shape]) => `${nameOf(key, shape)}: ${shape.means}`),
    ...(others ? [others.means] : []),
    ...rules.map(({ says }) => says),
  ].join('<br>');

const settingsTable = (settings) =>
  markdownTable(
    ['Setting', 'Value'],
    Object.entries(settings).map(([key, shape]) => [nameOf(key, shape), shape.means]),
  );

const operationsTable = (operations) =>
  markdownTable(
    ['Method and operation', 'Parameters', 'Request', 'Output'],
    Object.entries(operations).map(([name, operation]) => [
      `${operation.method} \`${name}\``,
      parametersOf(operation),
      `\`${operation.request}\``,
      operation.gives ?? 'The reply',
    ]),
  );

test('the adapters page lists every setting and operation', async () => {
  const adapters = Object.entries(CATALOGUE)
    .filter(([, { settings }]) => Object.keys(settings).length > 0)
    .map(([name, { settings, operations }]) => [
      name,
      [settingsTable(settings), ...(operations ? [operationsTable(operations)] : [])].join('\n\n'),
    ]);
  await expectGenerated('docs/adapters.md', Object.fromEntries(adapters));
});
