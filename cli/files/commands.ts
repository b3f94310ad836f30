import type { Command } from 'commander';
import { addVerb } from '../declare.ts';

const work = () => import('./file-store.ts');

export function addFileCommands(program: Command): void {
  const files = program.command('files').description('keep the files that the filesystem adapter reads');

  addVerb(
    files,
    'put',
    {
      summary: 'store a file, in place of any at that path',
      examples: ['policies/refunds.md', '~/prices-2031.csv data/prices.csv'],
    },
    async () => (await work()).putFile,
  )
    .argument('<file>', 'the file to read, 1 MiB at most')
    .argument('[path]', "its path in the store, or a folder that ends in '/' (default: <file> as typed)");

  addVerb(
    files,
    'list',
    { summary: 'list the stored files', examples: [''] },
    async () => (await work()).listFiles,
  ).option('--json', 'print JSON');

  addVerb(
    files,
    'rm',
    { summary: 'remove a stored file', examples: ['policies/refunds.md'] },
    async () => (await work()).removeFile,
  ).argument('<path>', 'its path in the store');
}
