/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import { sha256 } from '../../../engine/base/hash.ts';
import { canonicalJson } from '../../../engine/base/json.ts';
import type { Definition } from '../../../engine/definition/workflow/definition.ts';
import { withDefaults } from '../../../engine/language/schema/params.ts';
import { Faults, SchemaFields } from '../../pages/schema-form/controls.tsx';
import { SchemaForm } from '../../pages/schema-form/fields.ts';
import { Unsent } from '../../pages/unsent.tsx';
import { Once } from './common.tsx';

export const paramsForm = ({ params_schema: schema = true }: Definition, form: URLSearchParams) =>
  new SchemaForm('params', schema, withDefaults(schema, {}), form);

/** Sent back with the form, to tell whether it was drawn for these params. Their order makes no difference. */
export const paramsVersion = ({ params_schema = true }: Definition): string =>
  sha256(canonicalJson(params_schema)).slice(0, 16);

/** A start form as it was sent, and why no run came of it. Adding a row to a list has no `problem`. */
export interface StartDraft {
  form: URLSearchParams;
  params?: SchemaForm;
  problem?: string;
  status?: number;
  mayHaveStarted?: boolean;
}

const MAY_HAVE_STARTED = 'The run may have started. Sending this form again unchanged starts no second one.';

interface Props {
  definition: Definition;
  draft?: StartDraft;
  offersDriver: boolean;
}

export function StartForm({ definition, draft, offersDriver }: Props) {
  const { form = new URLSearchParams(), params = paramsForm(definition, form), problem } = draft ?? {};
  return (
    <form class="card stack" id="start" method="post" data-fixed="">
      <h2>Start a run</h2>
      {problem && (
        <Unsent typed={params.strays}>
          <p>
            <strong>{draft?.mayHaveStarted ? MAY_HAVE_STARTED : 'No run was started.'}</strong> {problem}
          </p>
          <Faults form={params} />
        </Unsent>
      )}
      {/* Enter presses a form's first button, which must not be one that removes a row. */}
      <input type="submit" hidden />
      <Once value={form.get('once')} />
      <input type="hidden" name="version" value={paramsVersion(definition)} />
      <SchemaFields form={params} label="Params" />
      {offersDriver && (
        <label class="check">
          <input type="checkbox" name="drive" value="true" checked={form.has('drive')} />
          <span>
            Have the hosted driver do the agent steps{' '}
            <span class="quiet">Otherwise they wait for a connected agent.</span>
          </span>
        </label>
      )}
      <button type="submit" class="main">
        Start the run
      </button>
    </form>
  );
}
