import { orFault, WorkflowError } from '../../../engine/base/errors/workflow-error.ts';
import { sha256 } from '../../../engine/base/hash.ts';
import { isJsonObject } from '../../../engine/base/json.ts';
import { Workflow } from '../../../engine/definition/workflow/workflow.ts';
import { readForm } from '../../pages/form.ts';
import { changesRows, faultyFields } from '../../pages/schema-form/fields.ts';
import { markViolations, violationsIn } from '../../pages/schema-form/violations.ts';
import { paramsForm, paramsVersion, type StartDraft } from '../parts/start-form.tsx';
import { PATHS } from '../paths.ts';
import { Refusal } from '../refusal.ts';
import type { Visit } from '../visit.tsx';
import { workflowPage } from './workflows.tsx';

const CHANGED =
  'The workflow asks for other params than when this form was opened. Check them, and start again.';

/** Gives the id of the run, or the form to show again. */
async function start(visit: Visit, form: URLSearchParams): Promise<string | StartDraft> {
  const workflow_id = visit.param('workflow');
  const { definition, outline } = await visit.ask('view_workflow', { workflow_id });
  const params = paramsForm(definition, form);
  const refused = (status: number, problem: string) => ({ form, params, problem, status });
  const version = paramsVersion(definition);
  if ((form.get('version') ?? version) !== version || params.strays.length > 0) return refused(409, CHANGED);
  if (changesRows(form)) return { form, params };

  const { value = {} } = params.root;
  if (!isJsonObject(value)) params.root.error = 'This must be a JSON object, in braces.';
  const checked = orFault(() =>
    new Workflow(definition, outline.hash).checkParams(isJsonObject(value) ? value : {}),
  );
  if (checked instanceof WorkflowError) markViolations(params, violationsIn(checked.details));
  if (faultyFields(params).length > 0) return refused(422, 'Correct what is marked.');
  if (checked instanceof WorkflowError) return refused(422, checked.message);

  // A form that is sent twice starts one run, unless it was changed in between.
  const items = [{ params: checked, idempotency_key: `console-${sha256(String(form)).slice(0, 32)}` }];
  // Unlike `start_run`, a batch does not wait for the first steps, which the run's page can show as they go.
  const reply = await visit.attempt('start_run_batch', { workflow_id, items, drive: form.has('drive') });
  if (reply instanceof Refusal) return refused(reply.status, reply.message);
  const [failed] = reply.failed;
  return (
    reply.started[0]?.run_id ?? {
      ...refused(503, failed?.error ?? ''),
      mayHaveStarted: failed?.may_have_started,
    }
  );
}

export async function startRun(visit: Visit): Promise<Response> {
  const result = await start(visit, await readForm(visit.c.req.raw));
  return typeof result === 'string' ? visit.c.redirect(PATHS.run(result), 303) : workflowPage(visit, result);
}
