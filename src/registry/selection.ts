// Which objects a list, a watch or a deletecollection is about.
// Upstream: k8s.io/apiserver/pkg/storage/selection_predicate.go.
import type { Awaitable } from "../base/async.ts";
import { own } from "../base/json.ts";
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import type { KubeObject, StringMap } from "../model/objects.ts";
import { parseFieldSelector, parseLabelSelector } from "../model/selector-syntax.ts";
import { pinnedValue, type Requirement } from "../model/selectors.ts";
import { badRequest } from "../model/status.ts";
import { parseKey } from "../store/encoding.ts";
import type { StoredValue } from "../store/stored-value.ts";
import type { ServedKind } from "./catalog.ts";
import { converting } from "./converter.ts";
import type { RequestContext } from "./request-context.ts";
import { compileLabelMatcher, compileValueMatchers } from "./selector-matchers.ts";
import { type Derivation, idOfKind, MAX_BYTES_IN_ONE_STEP, readObject, type SharedReads } from "./shared-reads.ts";

export interface Selection {
  /** Undefined for all namespaces. */
  readonly namespace: string | undefined;
  /** Set where only one name can match. */
  readonly name: string | undefined;
  readonly fields: readonly Requirement[];
  readonly selectsAll: boolean;
  matches(object: KubeObject): boolean;
  /**
   * The same answer from the key and the labels, with a parse only for a field of the content. `isShared` says that
   * others are about to ask of this value too.
   */
  selects(value: StoredValue, isShared?: boolean): Awaitable<boolean>;
}

type Fields = ReadonlyMap<string, string>;

interface Selectable {
  readonly fields: Fields;
  /** Only for a kind that a webhook converts. */
  readonly labels: StringMap | undefined;
}

/** Roughly what a label or a field takes in memory. */
const MEMBER_BYTES = 100;
const MAX_SHORT_SELECTOR_LENGTH = 16 * 1024;
const NAME = "metadata.name";
const NAMESPACE = "metadata.namespace";

/** Access may have ended by the time this resolves. */
export async function parseSelection(
  reads: SharedReads,
  ctx: RequestContext,
  query: URLSearchParams,
): Promise<Selection> {
  const [labelText, fieldText] = [query.get("labelSelector") ?? "", query.get("fieldSelector") ?? ""];
  // The handler chain has just parsed the same text for the authorizers, outside of any slice.
  const isLong = labelText.length + fieldText.length > MAX_SHORT_SELECTOR_LENGTH;
  if (isLong || sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
  const [labels, fields] = [parseLabelSelector(labelText), parseFieldSelector(fieldText)];
  if (ctx.name) fields.push({ key: NAME, operator: "In", values: [ctx.name] });
  if (isLong && sliceIsOver()) await nextSlice(ctx.caller.quotaKey);
  return buildSelection(reads, ctx, labels, fields);
}

function buildSelection(
  reads: SharedReads,
  ctx: RequestContext,
  labels: readonly Requirement[],
  fields: readonly Requirement[],
): Selection {
  const { kind, caller } = ctx;
  const labelsPass = compileLabelMatcher(labels);
  const matchers = compileValueMatchers(fields);
  const ofContent = [...matchers].filter(([field]) => field !== NAME && field !== NAMESPACE);
  for (const [field] of ofContent) requireSelectable(kind, field);
  const keyPasses = ({ namespace = "", name = "" }: { namespace?: string; name?: string }): boolean =>
    (matchers.get(NAME)?.(name) ?? true) && (matchers.get(NAMESPACE)?.(namespace) ?? true);
  const contentPasses = (found: Fields): boolean => ofContent.every(([field, test]) => test(found.get(field)));
  // A conversion webhook may change labels, and a client selects by those that it is shown.
  const { converter } = kind.storage;
  const content = ofContent.length > 0 || (converter && labels.length > 0) ? selectableDerivation(kind) : undefined;
  const passes = (found: Selectable): boolean =>
    contentPasses(found.fields) && (!converter || labelsPass(found.labels));
  return {
    namespace: kind.type.namespaced ? ctx.namespace || undefined : "",
    name: pinnedValue(fields, NAME),
    fields,
    selectsAll: labels.length + fields.length === 0,
    matches: (object) =>
      keyPasses(object.metadata) && labelsPass(object.metadata.labels) && contentPasses(fieldsOf(kind, object)),
    selects(value: StoredValue, isShared = false): Awaitable<boolean> {
      if (fields.length > 0 && !keyPasses(parseKey(value.key))) return false;
      if (labels.length > 0 && !converter && !labelsPass(labelsOf(reads, value, isShared))) return false;
      if (!content) return true;
      const keep = isShared || value.size > MAX_BYTES_IN_ONE_STEP;
      const found = converting(converter, () => reads.derive(content, value, caller.quotaKey, keep));
      return found instanceof Promise ? found.then(passes) : passes(found as Selectable);
    },
  };
}

function labelsOf(reads: SharedReads, value: StoredValue, isShared: boolean): StringMap | undefined {
  if (!isShared) return value.metadata().labels;
  return reads.share(
    "labels",
    value,
    () => value.metadata().labels ?? {},
    (labels) => MEMBER_BYTES * Object.keys(labels).length,
  );
}

function selectableDerivation(kind: ServedKind): Derivation<Selectable> {
  return {
    id: `fields ${idOfKind(kind)}`,
    *make(value) {
      const object = yield* readObject(kind, value);
      return { fields: fieldsOf(kind, object), labels: kind.storage.converter && object.metadata.labels };
    },
    bytesOf: ({ fields, labels = {} }) =>
      [...fields.values(), ...Object.values(labels)].reduce((sum, text) => sum + MEMBER_BYTES + text.length, 0),
  };
}

/** All that can be selected by, so that watchers with different selectors share one parse. */
function fieldsOf({ strategy }: ServedKind, object: KubeObject): Fields {
  return new Map(Object.entries(strategy.fields ?? {}).map(([field, read]) => [field, read(object)]));
}

function requireSelectable({ type, strategy }: ServedKind, field: string): void {
  if (own(strategy.fields, field)) return;
  const known = [NAME, NAMESPACE, ...Object.keys(strategy.fields ?? {})].join(", ");
  throw badRequest(`field label not supported: ${JSON.stringify(field)}; ${type.id} can be selected by ${known}`);
}
