import { own } from '../../../base/json.ts';
import { quote } from '../../../base/wording.ts';
import { CALLING_FIELDS, computes } from '../choices.ts';
import { type Draft, type DraftStep, keysOf, lacks, uses } from '../draft.ts';

export function checkService(step: DraftStep, { top, place: file }: Draft): void {
  const { uses_service: name, handler } = step.fields;
  if (name === undefined) return;
  const place = step.place.at('uses_service');
  if (!own(top.services, name) && !file.at('services', name).flawed) {
    const complaint = `'uses_service' names the undeclared service ${quote(name)}.`;
    place.refuseUnknown(name, keysOf(top.services), complaint, "Declare it under 'services'.");
  }
  if (handler !== undefined && uses(step, 'uses_service') && !step.place.at('handler').flawed) {
    step.place
      .at('handler')
      .refuse(
        "An auto step runs a 'handler' or calls 'uses_service', not both. Remove one, or split the step in two.",
      );
  }
}

/** An item of a list is the exception: with nothing to call, its output is what the map builds. */
export function noteUnusedInputMap(step: DraftStep): void {
  const place = step.place.at('input_map');
  if (!step.fields.input_map || !uses(step, 'input_map') || place.flawed || computes(step.fields)) return;
  if (!([...CALLING_FIELDS, 'for_each', 'wait'] as const).every((field) => lacks(step, field))) return;
  place.note(
    "'input_map' does not shape this step's output: with no '$expr' in it, a step that calls nothing hands on its dependency's output or the params. To output the map, write one of its values as { $expr: <path> }.",
  );
}

/** Gives the ids of the tool servers, unless they are in doubt. */
export function checkServerIds({ top, place }: Draft): Set<string> | undefined {
  const ids = new Set<string>();
  for (const [index, { id }] of (top.mcp_servers ?? []).entries()) {
    if (ids.has(id)) {
      place
        .at('mcp_servers', index, 'id')
        .refuse(`'mcp_servers' has the duplicate id ${quote(id)}. Give each server its own.`);
    }
    ids.add(id);
  }
  return place.at('mcp_servers').flawed ? undefined : ids;
}

export function checkTools(step: DraftStep, servers: Set<string> | undefined): void {
  const { place, fields } = step;
  if (fields.tool_timeout !== undefined && lacks(step, 'tools')) {
    place.at('tool_timeout').refuse("'tool_timeout' needs 'tools' on the same step. Add them, or remove it.");
  }
  if (!fields.tools?.length) return;
  if (lacks(step, 'input_schema')) {
    place
      .at('tools')
      .refuse("'tools' needs an 'input_schema', which tells the final answer from a tool call. Add one.");
  }
  if (servers?.size === 0) {
    place.at('tools').refuse("'tools' needs 'mcp_servers' at the top of the file. Declare the server there.");
    return;
  }
  for (const [index, tool] of fields.tools.entries()) {
    const server = tool.slice(0, tool.indexOf(':'));
    if (!servers || servers.has(server)) continue;
    const complaint = `The tool ${quote(tool)} names the unknown server ${quote(server)}.`;
    place.at('tools', index).refuseUnknown(server, servers, complaint, "Declare it under 'mcp_servers'.");
  }
}
