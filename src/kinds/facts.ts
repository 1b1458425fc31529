// The plain facts of the built-in kinds. Those of RBAC, definitions and signing requests are with their own rules.

import { valueAt } from "../base/json.ts";
import { dnsLabel, dnsLabelFromLetter, pathSegment } from "../model/names.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import type { Strategy } from "../registry/strategy.ts";
import { keepMetadata } from "./checks.ts";

const upsert = { createsOnUpdate: true };
const versioned = { updateNeedsVersion: true };
const generation = { tracksGeneration: true };
const returned = { returnsDeleted: true };
const anyFinalizer = { finalizersNeedDomain: false };
const anyName = { name: pathSegment };
const statusAlone = { subresources: { status: { take: keepMetadata } } };

const REFERENCE = ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"];
const eventSource = { fields: { source: reader("", "source.component", "reportingComponent") } };

/** Each of these fields can be selected by its path. */
function selectable(...paths: string[]): Strategy {
  return { fields: Object.fromEntries(paths.map((path) => [path, reader("", path)])) };
}

/** A field that can be selected by a name other than its path, or reads as something other than "" when absent. */
function field(name: string, absent: string, path: string = name): Strategy {
  return { fields: { [name]: reader(absent, path) } };
}

function reader(absent: string, ...paths: string[]): (object: KubeObject) => string {
  const steps = paths.map((path) => path.split("."));
  return (object) =>
    String(steps.reduce<unknown>((found, path) => found || valueAt(object, path), undefined) || absent);
}

const FACTS: Readonly<Record<string, readonly Strategy[]>> = {
  endpoints: [upsert],
  events: [
    upsert,
    anyName,
    anyFinalizer,
    eventSource,
    selectable("reason", "type", "reportingComponent", ...REFERENCE.map((key) => `involvedObject.${key}`)),
  ],
  limitranges: [upsert],
  namespaces: [{ name: dnsLabel }, returned, selectable("status.phase")],
  nodes: [field("spec.unschedulable", "false")],
  persistentvolumeclaims: [returned],
  persistentvolumes: [returned],
  pods: [
    generation,
    returned,
    selectable("spec.nodeName", "spec.serviceAccountName", "spec.restartPolicy", "spec.schedulerName"),
    selectable("status.phase", "status.podIP", "status.nominatedNodeName"),
    field("spec.hostNetwork", "false"),
    field("spec.host", "", "spec.nodeName"),
  ],
  podtemplates: [generation, returned],
  replicationcontrollers: [generation, field("status.replicas", "0")],
  resourcequotas: [returned],
  secrets: [selectable("type")],
  serviceaccounts: [returned],
  services: [{ name: dnsLabelFromLetter }, upsert, returned, selectable("spec.clusterIP", "spec.type")],
  "apiservices.apiregistration.k8s.io": [anyName, versioned, anyFinalizer, statusAlone],
  "daemonsets.apps": [generation],
  "deployments.apps": [generation],
  "replicasets.apps": [generation, field("status.replicas", "0")],
  "statefulsets.apps": [{ name: dnsLabel }, generation],
  "events.events.k8s.io": [
    upsert,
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
  "servicecidrs.networking.k8s.io": [statusAlone],
  "poddisruptionbudgets.policy": [anyName, versioned, generation, anyFinalizer],
  "csidrivers.storage.k8s.io": [versioned, returned],
  "csinodes.storage.k8s.io": [versioned, returned],
  "csistoragecapacities.storage.k8s.io": [versioned],
  "storageclasses.storage.k8s.io": [returned],
  "volumeattachments.storage.k8s.io": [versioned, returned, statusAlone],
  "volumeattributesclasses.storage.k8s.io": [returned],
  "mutatingwebhookconfigurations.admissionregistration.k8s.io": [versioned, generation, anyFinalizer],
  "validatingwebhookconfigurations.admissionregistration.k8s.io": [versioned, generation, anyFinalizer],
  "validatingadmissionpolicies.admissionregistration.k8s.io": [versioned, generation, anyFinalizer, statusAlone],
  "validatingadmissionpolicybindings.admissionregistration.k8s.io": [versioned, generation, anyFinalizer],
  "priorityclasses.scheduling.k8s.io": [generation],
  "leases.coordination.k8s.io": [upsert, versioned, anyFinalizer],
  "runtimeclasses.node.k8s.io": [upsert, versioned, anyFinalizer],
  "endpointslices.discovery.k8s.io": [generation],
  "deviceclasses.resource.k8s.io": [generation, returned],
  "resourceclaims.resource.k8s.io": [returned, statusAlone],
  "resourceclaimtemplates.resource.k8s.io": [returned],
  "resourceslices.resource.k8s.io": [generation, returned, selectable("spec.nodeName", "spec.driver")],
  "flowschemas.flowcontrol.apiserver.k8s.io": [generation, statusAlone],
  "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io": [generation, statusAlone],
  configmaps: [],
  "controllerrevisions.apps": [],
  "horizontalpodautoscalers.autoscaling": [],
};

/** A kind of the table wants a domain on its finalizers, unless its row says otherwise. */
export function factsOf(id: ResourceId): Strategy {
  const row = FACTS[id];
  if (!row) return {};
  const fields = Object.assign({}, ...row.map((fact) => fact.fields));
  return Object.assign({ finalizersNeedDomain: true }, ...row, { fields });
}
