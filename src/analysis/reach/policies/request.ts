// What is known of a write when a policy sees it, as labels for its selectors and as variables for its expressions.
import { memoized } from "../../../base/collections.ts";
import { isJsonObject, type JsonObject } from "../../../base/json.ts";
import { openList, openMap, UNKNOWN } from "../../../cel/index.ts";
import { apiVersionOf, type KubeObject, type StringMap } from "../../../model/objects.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import type { AccessModel } from "../../shared/access-model.ts";
import { nameOfWrite, type Write, type WrittenResource } from "./write.ts";

/** What the attacker can change before it sends the write, so that the sources say nothing about it. */
export type Changeable = "namespace" | "oldObject" | "parameters";

export interface KnownLabels {
  readonly labels: StringMap;
  /** Whether there are no others. */
  readonly complete: boolean;
  /** Keys that are surely not among the others. */
  readonly absent?: readonly string[];
}

const NAME_LABEL = "kubernetes.io/metadata.name";
/** The server leaves these out when they are empty. It keeps an empty struct, such as `hostPath: {}`. */
const MAP_FIELDS = new Set(["labels", "annotations", "data", "nodeSelector", "matchLabels"]);
/** A server drops most zero values, but not these. */
const KEEPS_ZERO = new Set(["runAsUser", "runAsGroup", "runAsNonRoot", "automountServiceAccountToken"]);
/** The items of these lists have names that only tie them to each other, so the attacker picks them. */
const NAMED_FREELY = new Set(["volumes", "volumeMounts", "containers", "initContainers", "ephemeralContainers"]);

const namespacesOf = memoized((model: AccessModel) => new Set(model.namespaces()));

export class KnownRequest {
  readonly write: Write;
  readonly target: WrittenResource;
  readonly changeable: readonly Changeable[];
  /** Undefined where the attacker picks it. */
  readonly name: string | undefined;
  /** "" for a cluster-scoped resource. Undefined for one that the attacker picks, or has yet to create. */
  readonly namespace: string | undefined;
  readonly #model: AccessModel;

  constructor(model: AccessModel, write: Write, target: WrittenResource, changeable: readonly Changeable[]) {
    this.#model = model;
    this.write = write;
    this.target = target;
    this.changeable = changeable;
    this.name = nameOfWrite(write);
    if (target.id === NAMESPACES) this.namespace = write.operation === "CREATE" ? undefined : this.name;
    else
      this.namespace = target.namespaced
        ? namespacesOf(model).has(write.namespace)
          ? write.namespace
          : undefined
        : "";
  }

  /** Those of the object and of the old object, as far as the request has them. */
  objectLabels(): KnownLabels[] {
    const { operation } = this.write;
    return [
      ...(operation === "CREATE" || operation === "UPDATE" ? [this.#newLabels()] : []),
      ...(operation === "UPDATE" || operation === "DELETE" ? [this.#oldLabels()] : []),
    ];
  }

  /** Undefined for a request to which every `namespaceSelector` applies. */
  namespaceLabels(): KnownLabels | undefined {
    const { id, namespaced, subresource } = this.target;
    if (id === NAMESPACES)
      return subresource || this.write.operation === "DELETE" ? this.#oldLabels() : this.#newLabels();
    if (!namespaced) return undefined;
    const name = this.namespace;
    const stored = name && !this.changeable.includes("namespace") && this.#storedNamespace(name);
    const labels = { ...(stored ? stored.metadata.labels : {}), ...(name && { [NAME_LABEL]: name }) };
    return { labels, complete: Boolean(stored) };
  }

  /** The values of `object`, `oldObject` and `namespaceObject`. */
  objects(): JsonObject {
    const { operation, object = {}, oldObject } = this.write;
    const old = this.changeable.includes("oldObject") ? undefined : oldObject;
    const namespace = this.target.namespaced && this.namespaceLabels();
    return {
      object: operation === "DELETE" ? null : this.#bindObject(object, this.#newLabels()),
      oldObject:
        operation === "CREATE" || operation === "CONNECT" ? null : this.#bindObject(old ?? {}, this.#oldLabels()),
      namespaceObject: namespace
        ? openMap({ metadata: openMap({ name: this.namespace, labels: bindLabels(namespace) }) })
        : null,
    };
  }

  /** The value of `request`, without its `userInfo`. */
  attributes(): JsonObject {
    const { group, resource, subresource, versions, kind: known } = this.target;
    const address = { group, resource, version: versions.length === 1 ? versions[0] : UNKNOWN };
    const kind = { group: known.group ?? UNKNOWN, version: known.version ?? UNKNOWN, kind: known.kind ?? UNKNOWN };
    return {
      kind,
      requestKind: kind,
      resource: address,
      requestResource: address,
      ...(subresource && { subResource: subresource, requestSubResource: subresource }),
      name: this.name ?? UNKNOWN,
      ...(this.namespace !== "" && { namespace: this.namespace ?? UNKNOWN }),
      operation: this.write.operation,
      // A step that writes nothing in particular is after the response, which a dry run also has.
      dryRun: this.write.object || this.write.operation === "CONNECT" ? false : UNKNOWN,
      options: UNKNOWN,
    };
  }

  #storedNamespace(name: string): KubeObject | undefined {
    return this.#model.find({ kind: "Namespace", namespace: "", name })?.object;
  }

  #newLabels(): KnownLabels {
    return {
      labels: { ...this.write.object?.metadata?.labels, ...this.#nameLabel() },
      complete: false,
      absent: this.write.absentLabels,
    };
  }

  #oldLabels(): KnownLabels {
    const old = this.changeable.includes("oldObject") ? undefined : this.write.oldObject;
    const labels = old ? old.metadata.labels : this.write.oldLabels?.[0];
    return { labels: { ...labels, ...this.#nameLabel() }, complete: old !== undefined };
  }

  #nameLabel(): StringMap {
    return this.target.id === NAMESPACES && this.name ? { [NAME_LABEL]: this.name } : {};
  }

  #bindObject(object: Partial<KubeObject>, labels: KnownLabels): unknown {
    const { group, version, kind } = this.target.kind;
    const { operation } = this.write;
    const type = { kind, apiVersion: group === undefined || !version ? undefined : apiVersionOf({ group, version }) };
    if (operation === "CONNECT") return openMap({ ...bindFields(object), ...type, metadata: undefined });
    const metadata = openMap({
      ...bindFields(object.metadata ?? {}),
      name: this.target.subresource && operation === "CREATE" ? undefined : this.name,
      namespace: (this.target.namespaced && !this.target.subresource && this.namespace) || undefined,
      labels: bindLabels(labels),
    });
    // A server turns a Secret's `stringData` into `data` before admission.
    return openMap({ ...bindFields(object), ...type, metadata, stringData: undefined });
  }
}

function bindLabels({ labels, complete, absent }: KnownLabels): unknown {
  if (Object.keys(labels).length === 0 && !absent) return UNKNOWN;
  return complete ? labels : openMap(labels, absent);
}

function bindFields(fields: object): JsonObject {
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, bindPart(value, field)]));
}

/** A part of an object, with all that it does not give left open. What a server may leave out is not known. */
function bindPart(value: unknown, field: string): unknown {
  if (Array.isArray(value)) return value.length === 0 ? UNKNOWN : openList(value.map((item) => bindPart(item, field)));
  if (!isJsonObject(value))
    return value || (KEEPS_ZERO.has(field) && (value === 0 || value === false)) ? value : UNKNOWN;
  const given = Object.entries(value).filter(
    ([key, each]) => each !== undefined && !(key === "name" && NAMED_FREELY.has(field)),
  );
  if (MAP_FIELDS.has(field) && given.length === 0) return UNKNOWN;
  const fields = bindFields(Object.fromEntries(given));
  // A volume has one source only, so a policy that lists the allowed sources refuses every other.
  return field === "volumes" && given.length > 0 ? { ...fields, name: UNKNOWN } : openMap(fields);
}
