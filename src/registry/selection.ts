// Which objects a list, a watch or a deletecollection is about.
// Upstream: k8s.io/apiserver/pkg/storage/selection_predicate.go.
import { own } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { parseFieldSelector, parseLabelSelector } from "../model/selector-syntax.ts";
import { pinnedValue, type Requirement } from "../model/selectors.ts";
import { badRequest } from "../model/status.ts";
import type { ServedKind } from "./catalog.ts";
import type { RequestContext } from "./request-context.ts";
import { compileLabelMatcher, compileValueMatchers } from "./selector-matchers.ts";

export interface Selection {
  /** Undefined for all namespaces. */
  readonly namespace: string | undefined;
  /** Set where only one name can match. */
  readonly name: string | undefined;
  readonly fields: readonly Requirement[];
  readonly selectsAll: boolean;
  matches(object: KubeObject): boolean;
}

type FieldReader = (object: KubeObject) => string;

const COMMON_FIELDS: Readonly<Record<string, FieldReader>> = {
  "metadata.name": ({ metadata }) => metadata.name ?? "",
  "metadata.namespace": ({ metadata }) => metadata.namespace ?? "",
};

export function parseSelection(ctx: RequestContext, query: URLSearchParams): Selection {
  const labels = parseLabelSelector(query.get("labelSelector") ?? "");
  const fields = parseFieldSelector(query.get("fieldSelector") ?? "");
  if (ctx.name) fields.push({ key: "metadata.name", operator: "In", values: [ctx.name] });
  const labelsPass = compileLabelMatcher(labels);
  const readers = Array.from(compileValueMatchers(fields), ([key, test]) => ({
    test,
    read: fieldReader(ctx.kind, key),
  }));
  return {
    namespace: ctx.kind.type.namespaced ? ctx.namespace || undefined : "",
    name: pinnedValue(fields, "metadata.name"),
    fields,
    selectsAll: labels.length + fields.length === 0,
    matches: (object) => labelsPass(object.metadata.labels) && readers.every(({ test, read }) => test(read(object))),
  };
}

function fieldReader({ type, strategy }: ServedKind, field: string): FieldReader {
  const reader = own(COMMON_FIELDS, field) ?? own(strategy.fields, field);
  if (reader) return reader;
  const known = Object.keys({ ...COMMON_FIELDS, ...strategy.fields }).join(", ");
  throw badRequest(`field label not supported: ${JSON.stringify(field)}; ${type.id} can be selected by ${known}`);
}
