// The other versions and groups under which a resource's objects are served, for `matchPolicy: Equivalent`.
import type { AdmissionRequest, RequestForm, ResourceAddress } from "../admission/plugin.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { KubeObject } from "../model/objects.ts";
import { conform } from "../wire/conform.ts";
import type { Catalog, ServedKind } from "./catalog.ts";

export function addressOf({ group, version, plural, namespaced }: ResourceType): ResourceAddress {
  return { group, version, resource: plural, namespaced };
}

export function equivalentForms(catalog: Catalog, request: AdmissionRequest): RequestForm[] {
  const { group, version, resource } = request.address;
  const sent = catalog.find(group, version, resource);
  if (!sent) return [];
  return catalog.types
    .filter(({ plural }) => plural === resource)
    .flatMap((type) => catalog.find(type.group, type.version, resource) ?? [])
    .filter((other) => other !== sent && other.storage.resource === sent.storage.resource)
    .flatMap((other) => formOf(request, sent, other) ?? []);
}

function formOf({ subresource }: AdmissionRequest, sent: ServedKind, other: ServedKind): RequestForm | undefined {
  const address = addressOf(other.type);
  const kind = subresource ? other.type.subresources.find(({ name }) => name === subresource)?.kind : other.type;
  if (!kind) return undefined;
  // A Scale is the same under every version of its parent.
  if (kind.kind !== other.type.kind || kind.group !== other.type.group)
    return { address, kind, convert: (object) => object, convertBack: (value) => value };
  return {
    address,
    kind,
    convert: (object) => converted(object, sent, other),
    convertBack(value) {
      const object = conform(value, other.schema).value as KubeObject;
      other.rules.defaults?.(object);
      return converted(object, other, sent);
    },
  };
}

/** A custom kind reads every version of its objects. */
function converted(object: KubeObject, from: ServedKind, to: ServedKind): KubeObject {
  return to.storage.read(from.rules.isCustom ? object : from.storage.write(object));
}
