import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestors, isWithin } from '../files.ts';
import { manifestsIn, projectFolder } from './layout.ts';

const isRepositoryRoot = (folder: string): boolean =>
  ['package.json', '.git'].some((name) => existsSync(join(folder, name)));

const hasManifest = (folder: string): boolean => manifestsIn(folder).length > 0;

/** The nearest folder, from this absolute one up, that has a manifest or is the root of a repository. */
export const enclosingProject = (folder: string): string | undefined =>
  ancestors(folder).find((parent) => hasManifest(parent) || isRepositoryRoot(parent));

/**
 * The project that a workflow file belongs to, both as real paths. `named` is `--project`, if it was given.
 * A command may be run from anywhere, so a folder counts only if the file is in it.
 */
export function findProject(file: string, named: string | undefined): string {
  const given = projectFolder(named ?? '.');
  const holdsFile = isWithin(given, file);
  if (holdsFile && (named !== undefined || hasManifest(given))) return given;
  const own = dirname(file);
  const marked = enclosingProject(own);
  if (holdsFile && given !== own && !(marked && hasManifest(marked))) return given;
  return marked ?? own;
}
