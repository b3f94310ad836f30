import { orFault, WorkflowError } from '../../../base/errors/workflow-error.ts';
import { isJsonObject } from '../../../base/json.ts';
import { quote, quoteList } from '../../../base/wording.ts';
import { follow } from '../../../language/expression/path.ts';
import { templatePaths } from '../../../language/expression/template.ts';
import { withDefaults } from '../../../language/schema/params.ts';
import type { Draft } from '../draft.ts';
import { paramsLacking, renderSubject } from '../subject.ts';
import type { Reader } from './reading.ts';
import { checkParamsTemplate } from './templates.ts';

/** A fixed key is a fair way to have one run at a time. Written by mistake, it has each run replace or hold up all others. */
function seemsToNameParam(key: string, { params_schema, trigger }: Draft['top']): boolean {
  const params = [follow(params_schema, ['properties']), trigger?.type === 'webhook' && trigger.params_map];
  return (
    /[{$]|\b(params|body)\./.test(key) || params.some((map) => isJsonObject(map) && Object.hasOwn(map, key))
  );
}

export function checkSubject(reader: Reader): void {
  const { top, place: file } = reader.draft;
  const place = file.at('subject', 'key');
  const template = checkParamsTemplate(top.subject?.key, place, reader, 'subject');
  if (!template) return;
  const { trigger, params_schema: schema } = top;
  const key = top.subject?.key ?? '';
  if (!place.flawed && templatePaths(template).length === 0 && seemsToNameParam(key, top))
    place.refuse(
      `'subject.key' is the fixed text ${quote(key)}, so all runs would share one subject. Write '{{ run.params.<name> }}'.`,
    );
  if (!trigger || !file.findings.errors.empty) return;
  if (trigger.type === 'webhook') {
    const missing = paramsLacking(template, withDefaults(schema, trigger.params_map ?? {}));
    if (missing.length > 0)
      place.refuse(
        `No delivery could start a run: 'subject.key' reads ${quoteList(missing)}. Give its request path in 'trigger.params_map'.`,
      );
    return;
  }
  const rendered = orFault(() => renderSubject(template, withDefaults(schema, trigger.params ?? {})));
  if (rendered instanceof WorkflowError)
    place.refuse(`No scheduled run could start. ${rendered.message} Give the value in 'trigger.params'.`);
}
