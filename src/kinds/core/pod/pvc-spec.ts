// The spec of a PVC, which an ephemeral volume and a StatefulSet also hold.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, forbiddenField, invalidValue, required } from "../../../model/causes.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/names.ts";
import type { StringMap } from "../../../model/objects.ts";
import { validateLabelSelector } from "../../../model/selector-validation.ts";
import { approximateQuantity } from "../../checks.ts";
import { format, needed, type Rule, struct } from "../../rules.ts";

interface DataSource {
  apiGroup?: string;
  kind?: string;
  name?: string;
  namespace?: string;
}

export interface PvcSpec {
  accessModes?: string[];
  resources?: { requests?: StringMap };
  dataSource?: DataSource;
  dataSourceRef?: DataSource;
}

const nameIfAny = format((name) => (name ? dnsSubdomain(name) : undefined));

export const pvcSpec: Rule<PvcSpec> = struct(
  "core/v1.PersistentVolumeClaimSpec",
  {
    accessModes: needed(),
    selector: validateLabelSelector,
    storageClassName: nameIfAny,
    volumeAttributesClassName: nameIfAny,
    dataSource: struct("core/v1.TypedLocalObjectReference", { apiGroup: nameIfAny }, validateSourceKind),
    dataSourceRef: struct(
      "core/v1.TypedObjectReference",
      { apiGroup: nameIfAny, namespace: format((name) => (name ? dnsLabel(name) : undefined)) },
      validateSourceKind,
    ),
  },
  validateRequest,
  validateSourcesAgree,
);

function* validateRequest({ accessModes = [], resources }: PvcSpec, field: string): Causes {
  if (accessModes.includes("ReadWriteOncePod") && new Set(accessModes).size > 1)
    yield forbiddenField(`${field}.accessModes`, "ReadWriteOncePod cannot be combined with another mode");
  const [at, storage] = [`${field}.resources[storage]`, resources?.requests?.storage];
  if (storage === undefined) yield required(at);
  else if (approximateQuantity(storage) <= 0) yield invalidValue(at, storage, "must be greater than zero");
}

function* validateSourceKind({ apiGroup, kind }: DataSource, field: string): Causes {
  if (!apiGroup && kind !== "PersistentVolumeClaim")
    yield invalidValue(field, kind, "must be PersistentVolumeClaim unless an apiGroup is given");
}

function* validateSourcesAgree({ dataSource, dataSourceRef }: PvcSpec, field: string): Causes {
  if (!dataSource || !dataSourceRef) return;
  if (dataSourceRef.namespace)
    yield invalidValue(`${field}.dataSource`, undefined, "cannot be set if dataSourceRef has a namespace");
  else if ((["apiGroup", "kind", "name"] as const).some((key) => dataSource[key] !== dataSourceRef[key]))
    yield invalidValue(`${field}.dataSource`, undefined, "must match dataSourceRef");
}
