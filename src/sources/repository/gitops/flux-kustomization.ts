// What a Kustomization of Flux applies.
import { isJsonObject } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { contentOf, fieldAt, listAt, mapAt, mapsAt, someValue, textAt, textsAt } from "../../carriers/fields.ts";
import { expandCarriers } from "../../carriers/index.ts";
import { filterFields } from "../../inventory/allow-list.ts";
import { keptKindOf } from "../../inventory/kept-kinds.ts";
import type { Manifest } from "../../manifests/objects.ts";
import { type AppliedManifest, type Delivery, withLabels } from "./delivery.ts";
import { entriesOf, locate, noteLeftOut } from "./flux-sources.ts";
import { buildFolder, findComponents } from "./overlay.ts";
import { substitute, type Variable } from "./substitution.ts";

const KNOWN_FIELDS = [
  ...["sourceRef", "path", "kubeConfig", "targetNamespace", "namePrefix", "nameSuffix", "commonMetadata", "postBuild"],
  ...["patches", "patchesStrategicMerge", "patchesJson6902", "images", "components", "ignoreMissingComponents"],
  ...["prune", "force", "suspend", "deletionPolicy", "decryption", "serviceAccountName", "validation", "buildMetadata"],
];
const SUBSTITUTE_KEY = "kustomize.toolkit.fluxcd.io/substitute";

interface Variables {
  readonly lookUp: (name: string) => Variable;
  /** The sources that are missing or encrypted, by name, each with what is known of it. */
  readonly unread: ReadonlyMap<string, unknown>;
}

export async function applyKustomization(delivery: Delivery): Promise<readonly AppliedManifest[]> {
  const { spec } = delivery;
  delivery.missUnknownFields(spec, KNOWN_FIELDS, "spec");
  const variables = readVariables(delivery);
  const located = locate(delivery, mapAt(spec, "sourceRef"), textAt(spec, "path") ?? ".", delivery.namespace);
  if (!located) return [];
  const components = findComponents(delivery, located.path, textsAt(spec, "components"), spec.ignoreMissingComponents);
  if (spec.kubeConfig) {
    delivery.dependOnPath(located.path);
    delivery.miss("it is applied to another cluster", "ask about its path by itself");
    return [];
  }
  const built = await buildFolder(delivery, located.path, {
    namespace: textAt(spec, "targetNamespace"),
    namePrefix: textAt(spec, "namePrefix"),
    nameSuffix: textAt(spec, "nameSuffix"),
    components,
    patches: [
      ...listAt(spec, "patchesStrategicMerge").map((patch) => ({ patch: JSON.stringify(patch) })),
      ...mapsAt(spec, "patches").map(({ patch, target }) => ({ patch, target })),
      ...mapsAt(spec, "patchesJson6902").map(({ patch, target }) => ({ patch: JSON.stringify(patch), target })),
    ],
    images: listAt(spec, "images"),
  });
  noteLeftOut(delivery, located, built);
  const filled = variables ? built.map((manifest) => fillIn(delivery, manifest, variables)) : built;
  return withLabels(filled, mapAt(spec, "commonMetadata.labels"));
}

/** Undefined where there are none, since Flux then substitutes nothing, not even a default. */
function readVariables(delivery: Delivery): Variables | undefined {
  const known = new Map<string, Variable>();
  const unread = new Map<string, unknown>();
  let mayHaveOthers = false;
  for (const { kind, name } of mapsAt(delivery.spec, "postBuild.substituteFrom")) {
    const source = delivery.find(`${kind}.`, name);
    const entries = source ? entriesOf(source) : new Map<string, string | undefined>();
    if (!source || [...entries.values()].includes(undefined))
      unread.set(`${kind} ${name}`, source && contentOf(source));
    // Even an optional source may exist in the cluster, and then overrides those before it.
    if (!source) for (const [key, { value }] of known) known.set(key, { value, isCertain: false });
    mayHaveOthers ||= !source;
    for (const [key, value] of entries) known.set(key, { value, isCertain: value !== undefined });
  }
  for (const [key, value] of Object.entries(mapAt(delivery.spec, "postBuild.substitute")))
    known.set(key, { value: String(value ?? ""), isCertain: true });
  if (known.size === 0 && !mayHaveOthers && fieldAt(delivery.spec, "postBuild.substituteStrategy") !== "Always")
    return undefined;
  const lookUp = (name: string): Variable => {
    const { value, isCertain = !mayHaveOthers } = known.get(name) ?? {};
    return { value: value?.replaceAll("\n", ""), isCertain };
  };
  return { lookUp, unread };
}

function fillIn(delivery: Delivery, manifest: Manifest, { lookUp, unread }: Variables): AppliedManifest {
  const { labels, annotations } = manifest.object.metadata;
  const isDisabled = [labels, annotations].some((map) => map?.[SUBSTITUTE_KEY] === "disabled");
  if (isDisabled || !someValue(manifest.object, (value) => hasText(value, "$"))) return manifest;
  const { object, certainPart } = substitute(manifest.object, lookUp);
  if (typeof object.kind !== "string" || typeof object.apiVersion !== "string" || !isJsonObject(object.metadata)) {
    delivery.miss("its variables leave an object without a kind, an apiVersion or metadata", "set those variables");
    return manifest;
  }
  if (!certainPart) return { ...manifest, object };
  const part = partThatBearsOnAccess({ ...manifest, object: certainPart });
  if (someValue(part, (value) => hasText(value, "${"))) {
    const reason =
      unread.size > 0
        ? `its variables may come from ${[...unread.keys()].join(" or ")}, which is encrypted or in no source`
        : "an expression with a variable could not be evaluated";
    delivery.doubt(reason, "put the variables that bear on access in postBuild.substitute", part);
  }
  return { ...manifest, object, unreadVariables: [...unread] };
}

/** A variable in an image or a host name makes no blind spot. */
function partThatBearsOnAccess(manifest: Manifest): unknown {
  const { manifests, blindSpots } = expandCarriers([manifest]);
  if (blindSpots.length > 0) return manifest.object;
  const keptPart = (object: KubeObject) => {
    const kind = keptKindOf(object);
    return kind ? filterFields(object, kind.fields) : [object.apiVersion, object.kind];
  };
  return manifests.map(({ object }) => keptPart(object));
}

/** Whether the value is a string, or has a key, with this in it. */
function hasText(value: unknown, part: string): boolean {
  if (typeof value === "string") return value.includes(part);
  return isJsonObject(value) && Object.keys(value).some((key) => key.includes(part));
}
