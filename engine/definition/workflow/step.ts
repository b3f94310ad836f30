import { isJsonObject, type JsonObject, own } from '../../base/json.ts';
import type { ClauseText } from '../../language/expression/clause.ts';
import { type Clause, clausePaths, conditionsOf, parseClause } from '../../language/expression/clause.ts';
import type { Condition } from '../../language/expression/condition.ts';
import { inputMapLeaves, inputMapPaths } from '../../language/expression/input-map.ts';
import { type InputMap, parseInputMap } from '../../language/expression/input-map-syntax.ts';
import { itemsPath } from '../../language/expression/path.ts';
import type { Path } from '../../language/expression/scope.ts';
import {
  asInFormat1,
  parseTemplate,
  type Template,
  templatePaths,
} from '../../language/expression/template.ts';
import type { JsonSchema } from '../../language/schema/schema-object.ts';
import { compileSchema, type Validator } from '../../language/schema/validate.ts';
import { computes } from './choices.ts';
import { isGated, isMutation, undoSpec, writes } from './defaults.ts';
import type {
  Definition,
  RetryPolicy,
  ServiceDefinition,
  StepDefinition,
  StepKind,
  TriggerRule,
} from './definition.ts';

/** Code that a deployment must have to run a step. */
export type Requirement = { kind: 'handler' | 'adapter'; name: string };

/** Its value is read only where it matters, since it may have to be loaded. */
type Input = { readonly value: JsonObject };

export type ForEach = Omit<NonNullable<StepDefinition['for_each']>, 'items'> & { items: Path };

/** The steps that `repeat` runs again. */
export interface Loop {
  /** The step that has `repeat`. */
  readonly last: Step;
  readonly steps: Step[];
  /** The same steps, as a bitset. */
  readonly bits: bigint;
  readonly until: Clause[];
  readonly max: number;
  readonly delayMs: number;
  /** The steps whose `choice` is read by `until`. */
  readonly gatesRead: Step[];
}

/** A step made ready to run. A field that has no effect on its kind is left out here, so no rule need ask. */
export class Step {
  readonly kind: StepKind;
  readonly rule: TriggerRule;
  readonly gated: boolean;
  readonly when: Clause[];
  readonly preconditions: Clause[];
  readonly abortUnless: Clause[];
  readonly inputMap?: InputMap;
  readonly prompt?: Template;
  readonly gateMessage?: Template;
  /** The gate's `approvers`, its `exclude`, and the `to` of each escalation. */
  readonly gateNames: { approvers?: Template[]; exclude?: Template[]; escalate?: Template[][] } = {};
  /** Its gate opens before its call, and not after. */
  readonly asksFirst: boolean;
  readonly idempotencyKey?: Template;
  readonly forEach?: ForEach;
  /** What it waits among for its turn. A holder runs no code itself: it holds a list of items, or a wait. */
  readonly queue: StepKind | 'holder';
  readonly retry?: RetryPolicy;
  readonly service?: ServiceDefinition;
  /** The deployed code that it calls, if any. */
  readonly requirement?: Requirement;
  readonly checkInput?: Validator;
  readonly checkOutput?: Validator;
  readonly checkTrace?: Validator;
  /** Its `compensate`, as a step of its own that has the same name and is outside the graph. */
  readonly undo?: Step;

  // Its place in the graph, which `Workflow` fills in.
  readonly dependencies: Step[] = [];
  readonly dependents: Step[] = [];
  /** Its dependents, and the steps further on that read it. */
  readonly awaitedBy: Step[] = [];
  /** How many steps have it in their `awaitedBy`. */
  awaits = 0;
  /** Sets of steps are bitsets: its own bit, and those of all that come before it. */
  bit = 0n;
  ancestors = 0n;
  followsCheck = false;
  /** It is a gate or guard, or comes before one, so skipping it can skip a check. */
  leadsToCheck = false;
  /**
   * It lies on a path through a gate or guard to a step that runs after a skip. Skipping it early would let that step
   * run before the check was decided, or hide a failure still to come, so its skip waits for all its dependencies.
   */
  carriesCheck = false;
  /** The steps with a condition that reads this step's `choice`. */
  readonly choiceReaders: Step[] = [];
  /** The loop that it is part of. */
  loop?: Loop;

  constructor(
    readonly name: string,
    readonly index: number,
    readonly spec: StepDefinition,
    definition: Definition,
  ) {
    const { steps, services, schema_version } = definition;
    const conditions = (texts: ClauseText[] = []) =>
      texts.map((text) => parseClause(text, (step) => Object.hasOwn(steps, step)));
    const asStored = (parsed: Template) => (schema_version === 1 ? asInFormat1(parsed) : parsed);
    const template = (text?: string) => (text === undefined ? undefined : asStored(parseTemplate(text)));
    this.kind = spec.execution;
    this.rule = spec.trigger_rule ?? 'all_success';
    this.gated = isGated(spec);
    this.asksFirst = this.gated && spec.gate?.before === true;
    this.when = conditions(spec.when);
    this.abortUnless = conditions(spec.abort_unless);
    const callable = this.kind === 'auto' || this.kind === 'agent';
    this.preconditions = conditions(callable ? spec.preconditions : []);
    if (callable) {
      this.prompt = template(spec.prompt);
      this.gateMessage = template(spec.gate?.message);
      // Format 1 had no templates here.
      const names = (texts: string[]) =>
        texts.map((text) => (schema_version === 1 ? [text] : parseTemplate(text)));
      const { approvers, exclude, escalate } = spec.gate ?? {};
      this.gateNames = {
        approvers: approvers && names(approvers),
        exclude: exclude && names(exclude),
        escalate: escalate?.map(({ to }) => names(to)),
      };
      this.checkInput = validator(
        this.kind === 'auto' && this.gated ? withoutGateFields(spec.input_schema) : spec.input_schema,
      );
      this.checkOutput = validator(spec.output_schema);
      this.checkTrace = validator(spec.trace_schema);
    }
    if (this.kind === 'auto') {
      this.inputMap = spec.input_map && parseInputMap(spec.input_map);
      for (const leaf of inputMapLeaves(this.inputMap ?? []))
        if (leaf.kind === 'template') leaf.template = asStored(leaf.template);
      this.idempotencyKey = template(spec.idempotency_key);
      this.retry = spec.retry;
      this.service = spec.uses_service === undefined ? undefined : own(services, spec.uses_service);
      const undo = undoSpec(spec);
      this.undo = undo && new Step(name, index, undo, definition);
    }
    if (this.service) this.requirement = { kind: 'adapter', name: this.service.adapter };
    else if (spec.handler !== undefined) this.requirement = { kind: 'handler', name: spec.handler };
    const items = spec.for_each && itemsPath(spec.for_each.items);
    this.forEach = items && { ...spec.for_each, items };
    this.queue = this.forEach || spec.wait ? 'holder' : this.kind;
  }

  /** The kind of work that starts it. */
  get work(): 'list' | 'wait' | 'guard' | 'call' | 'agent' {
    if (this.forEach) return 'list';
    if (this.spec.wait) return 'wait';
    return this.kind === 'guard' || this.kind === 'agent' ? this.kind : 'call';
  }

  /** Whether its call to a service is a write, given this input. A mutation may come from the run's data. */
  writesWith(input: Input): boolean {
    const { name, spec, service } = this;
    if (!service) return false;
    return writes(name, spec) || ((spec.operation ?? name) === 'query' && isMutation(input.value.query));
  }

  /** Its call can change something outside. A handler's or a workflow's might, for all that the engine knows. */
  hasEffectWith(input: Input): boolean {
    const isHandler = this.requirement?.kind === 'handler' && this.kind !== 'finalizer';
    return isHandler || this.spec.call !== undefined || this.writesWith(input);
  }

  /** It calls a handler, a service or a workflow. */
  get callsOut(): boolean {
    return this.requirement !== undefined || this.spec.call !== undefined;
  }

  /** The `input_map` that builds its output, if one does. */
  get outputMap(): InputMap | undefined {
    return computes(this.spec) ? this.inputMap : undefined;
  }

  /** A workflow that it calls may hold a gate or a guard. */
  get isCheck(): boolean {
    return this.gated || this.kind === 'guard' || this.spec.call !== undefined;
  }

  follows(earlier: Step): boolean {
    return (this.ancestors & earlier.bit) !== 0n;
  }

  get conditions(): Condition[] {
    return [...this.when, ...this.preconditions, ...this.abortUnless].flatMap(conditionsOf);
  }

  get pathsTested(): Path[] {
    return [...this.when, ...this.preconditions, ...this.abortUnless].flatMap(clausePaths);
  }

  get pathsRead(): Path[] {
    const mapped = this.inputMap ? inputMapPaths(this.inputMap).map(({ path }) => path) : [];
    const { approvers = [], exclude = [], escalate = [] } = this.gateNames;
    const shown = [
      this.prompt,
      this.gateMessage,
      this.idempotencyKey,
      ...approvers,
      ...exclude,
      ...escalate.flat(),
    ].flatMap((template) => (template ? templatePaths(template) : []));
    return [...this.pathsTested, ...mapped, ...shown, ...(this.forEach ? [this.forEach.items] : [])];
  }
}

/** Compiled on first use: a run that wakes needs few of its workflow's schemas. */
export function validator(schema: JsonSchema | undefined): Validator | undefined {
  if (schema === undefined) return undefined;
  let validate: Validator | undefined;
  return (value) => {
    validate ??= compileSchema(schema);
    return validate(value);
  };
}

/** A gated auto step's schema may describe the answer to its gate, which its input cannot hold yet. */
function withoutGateFields(schema: JsonSchema | undefined): JsonSchema | undefined {
  if (!isJsonObject(schema) || !Array.isArray(schema.required)) return schema;
  return { ...schema, required: schema.required.filter((key) => key !== 'choice' && key !== 'comment') };
}
