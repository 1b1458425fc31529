// The other versions and groups under which a resource's objects can be shown, for `matchPolicy: Equivalent`.
// Upstream: k8s.io/apimachinery/pkg/runtime/mapper.go.
import type { AdmissionRequest, RequestVersion } from "../admission/plugin.ts";
import type { Awaitable } from "../base/async.ts";
import type { KubeObject } from "../model/objects.ts";
import { coerceToSchema } from "../wire/coerce.ts";
import { addressOf } from "./admission.ts";
import type { Catalog, ServedKind } from "./catalog.ts";
import { converting } from "./converter.ts";

export function equivalentForms(catalog: Catalog, request: AdmissionRequest): RequestVersion[] {
  const { group, version, resource } = request.address;
  const sent = catalog.find(group, version, resource);
  if (!sent) return [];
  return versionsOf(catalog, sent)
    .filter((other) => other !== sent && other.storage.resource === sent.storage.resource)
    .flatMap((other) => buildForm(request, sent, other) ?? []);
}

/** Those that are no longer served count too, or retiring a version would switch off the rules that name it. */
function versionsOf(catalog: Catalog, { type: { id, plural }, custom }: ServedKind): readonly ServedKind[] {
  if (custom) return catalog.custom.kindsOf(id)?.declared ?? [];
  return catalog.types
    .filter((type) => type.plural === plural)
    .flatMap((type) => catalog.find(type.group, type.version, plural) ?? []);
}

function buildForm({ subresource }: AdmissionRequest, sent: ServedKind, other: ServedKind): RequestVersion | undefined {
  const address = addressOf(other.type);
  const kind = subresource ? other.type.subresources.find(({ name }) => name === subresource)?.kind : other.type;
  if (!kind) return undefined;
  // A Scale is the same under every version of its parent.
  if (kind.kind !== other.type.kind || kind.group !== other.type.group)
    return { address, kind, convert: (object) => object, convertBack: (value) => value };
  return {
    address,
    kind,
    convert: (object) => convertObject(object, sent, other),
    convertBack(value) {
      const object = coerceToSchema(value, other.schema).value as KubeObject;
      other.strategy.defaults?.(object);
      return convertObject(object, other, sent);
    },
  };
}

/** A custom kind reads every version of its objects. */
function convertObject(object: KubeObject, from: ServedKind, to: ServedKind): Awaitable<KubeObject> {
  return converting(to.storage.converter, () =>
    to.storage.read(from.strategy.isCustom ? object : from.storage.write(object)),
  );
}
