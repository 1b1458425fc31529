// The declarative part of each built-in strategy: name rule, field selectors and flags. RBAC, CRDs and CSRs declare
// their own.
// Upstream: k8s.io/kubernetes/pkg/registry.

import { valueAt } from "../base/json.ts";
import { dns1035Label, dnsLabel, pathSegment } from "../model/names.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Strategy } from "../registry/strategy.ts";
import { keepMetadata } from "./checks.ts";

const createsOnUpdate = { createsOnUpdate: true };
const needsResourceVersion = { updateNeedsVersion: true };
const generation = { tracksGeneration: true };
const returnsDeleted = { returnsDeleted: true };
const anyFinalizer = { finalizersNeedDomain: false };
const anyName = { name: pathSegment };
const statusKeepsMetadata = { subresources: { status: { take: keepMetadata } } };

const REFERENCE = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"];
const eventSource = { fields: { source: buildFieldReader("", "source.component", "reportingComponent") } };

/** Each of these fields can be selected by its path. */
function selectable(...paths: string[]): Strategy {
  return { fields: Object.fromEntries(paths.map((path) => [path, buildFieldReader("", path)])) };
}

/** A field that can be selected by a name other than its path, or reads as something other than "" when absent. */
function field(name: string, absent: string, path: string = name): Strategy {
  return { fields: { [name]: buildFieldReader(absent, path) } };
}

function buildFieldReader(absent: string, ...paths: string[]): (object: KubeObject) => string {
  const steps = paths.map((path) => path.split("."));
  return (object) =>
    String(steps.reduce<unknown>((found, path) => found || valueAt(object, path), undefined) || absent);
}

const TRAITS: Readonly<Record<string, readonly Strategy[]>> = {
  endpoints: [createsOnUpdate],
  events: [
    createsOnUpdate,
    anyName,
    anyFinalizer,
    eventSource,
    selectable("reason", "type", "reportingComponent", ...REFERENCE.map((key) => `involvedObject.${key}`)),
  ],
  limitranges: [createsOnUpdate],
  namespaces: [{ name: dnsLabel }, returnsDeleted, selectable("status.phase")],
  nodes: [field("spec.unschedulable", "false")],
  persistentvolumeclaims: [returnsDeleted],
  persistentvolumes: [returnsDeleted],
  pods: [
    generation,
    returnsDeleted,
    selectable("spec.nodeName", "spec.serviceAccountName", "spec.restartPolicy", "spec.schedulerName"),
    selectable("status.phase", "status.podIP", "status.nominatedNodeName"),
    field("spec.hostNetwork", "false"),
    field("spec.host", "", "spec.nodeName"),
  ],
  podtemplates: [generation, returnsDeleted],
  replicationcontrollers: [generation, field("status.replicas", "0")],
  resourcequotas: [returnsDeleted],
  secrets: [selectable("type")],
  serviceaccounts: [returnsDeleted],
  services: [{ name: dns1035Label }, createsOnUpdate, returnsDeleted, selectable("spec.clusterIP", "spec.type")],
  "apiservices.apiregistration.k8s.io": [anyName, needsResourceVersion, anyFinalizer, statusKeepsMetadata],
  "daemonsets.apps": [generation],
  "deployments.apps": [generation],
  "replicasets.apps": [generation, field("status.replicas", "0")],
  "statefulsets.apps": [{ name: dnsLabel }, generation],
  "events.events.k8s.io": [
    createsOnUpdate,
    anyName,
    anyFinalizer,
    selectable("reason", "type", "reportingController", ...REFERENCE.map((key) => `regarding.${key}`)),
  ],
  "cronjobs.batch": [generation],
  "jobs.batch": [generation, field("status.successful", "0", "status.succeeded")],
  "ingressclasses.networking.k8s.io": [generation],
  "ingresses.networking.k8s.io": [generation],
  "ipaddresses.networking.k8s.io": [anyName],
  "networkpolicies.networking.k8s.io": [generation],
  "servicecidrs.networking.k8s.io": [statusKeepsMetadata],
  "poddisruptionbudgets.policy": [anyName, needsResourceVersion, generation, anyFinalizer],
  "csidrivers.storage.k8s.io": [needsResourceVersion, returnsDeleted],
  "csinodes.storage.k8s.io": [needsResourceVersion, returnsDeleted],
  "csistoragecapacities.storage.k8s.io": [needsResourceVersion],
  "storageclasses.storage.k8s.io": [returnsDeleted],
  "volumeattachments.storage.k8s.io": [needsResourceVersion, returnsDeleted, statusKeepsMetadata],
  "volumeattributesclasses.storage.k8s.io": [returnsDeleted],
  "mutatingwebhookconfigurations.admissionregistration.k8s.io": [needsResourceVersion, generation, anyFinalizer],
  "validatingwebhookconfigurations.admissionregistration.k8s.io": [needsResourceVersion, generation, anyFinalizer],
  "validatingadmissionpolicies.admissionregistration.k8s.io": [
    needsResourceVersion,
    generation,
    anyFinalizer,
    statusKeepsMetadata,
  ],
  "validatingadmissionpolicybindings.admissionregistration.k8s.io": [needsResourceVersion, generation, anyFinalizer],
  "priorityclasses.scheduling.k8s.io": [generation],
  "leases.coordination.k8s.io": [createsOnUpdate, needsResourceVersion, anyFinalizer],
  "runtimeclasses.node.k8s.io": [createsOnUpdate, needsResourceVersion, anyFinalizer],
  "endpointslices.discovery.k8s.io": [generation],
  "deviceclasses.resource.k8s.io": [generation, returnsDeleted],
  "resourceclaims.resource.k8s.io": [returnsDeleted, statusKeepsMetadata],
  "resourceclaimtemplates.resource.k8s.io": [returnsDeleted],
  "resourceslices.resource.k8s.io": [generation, returnsDeleted, selectable("spec.nodeName", "spec.driver")],
  "flowschemas.flowcontrol.apiserver.k8s.io": [generation, statusKeepsMetadata],
  "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io": [generation, statusKeepsMetadata],
  configmaps: [],
  "controllerrevisions.apps": [],
  "horizontalpodautoscalers.autoscaling": [],
};

/** A kind in the table requires domain-qualified finalizers, unless its row says otherwise. */
export function buildTraits(id: ResourceId): Strategy {
  const row = TRAITS[id];
  if (!row) return {};
  const fields = Object.assign({}, ...row.map((trait) => trait.fields));
  return Object.assign({ finalizersNeedDomain: true }, ...row, { fields });
}
