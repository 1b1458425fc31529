// Every verb on every built-in resource and subresource, as one of:
//
// - `followed`: a step of the search uses it.
// - a key of `RISKS`: it is dangerous, and answers name it. A verb can be followed and have a risk too, where it allows
//   more than the step gains, or where the step has a condition that may not hold.
// - `harmless`: it gives no credential, right or traffic, and stops nothing. Reading an object that is not meant for
//   secrets counts as harmless.
//
// A test fails if the kinds table has a verb that is missing here.
import type { RiskKind } from "./risks.ts";

export type RightClass = "followed" | "harmless" | RiskKind;

/** Resources and verbs are words with spaces between them. */
type Row = readonly [resources: string, verbs: Partial<Record<RightClass, string>>];

const READ = "get list watch";
const CHANGE = "patch update";
const PUT = `create ${CHANGE}`;
const DELETE = "delete deletecollection";
const WRITE = `${PUT} ${DELETE}`;
const CONNECT = "create get";
/** A proxy or a kubelet is asked with the verb of whichever HTTP method is sent. */
const HTTP = `get ${PUT} delete`;
const IMPERSONATE_USERS = "impersonate:user-info";
const IMPERSONATE_NODES = "impersonate:arbitrary-node impersonate:associated-node";
const IMPERSONATE_ACCOUNTS = "impersonate:serviceaccount";

/** Gives each name its group, which goes before a subresource. */
function inGroup(group: string, names: string): string {
  return names.replace(/(^| )([^ /]+)/g, `$1$2.${group}`);
}

const admission = (names: string): string => inGroup("admissionregistration.k8s.io", names);
const apps = (names: string): string => inGroup("apps", names);
const authentication = (names: string): string => inGroup("authentication.k8s.io", names);
const certificates = (names: string): string => inGroup("certificates.k8s.io", names);
const devices = (names: string): string => inGroup("resource.k8s.io", names);
const flowControl = (names: string): string => inGroup("flowcontrol.apiserver.k8s.io", names);
const networking = (names: string): string => inGroup("networking.k8s.io", names);
const rbac = (names: string): string => inGroup("rbac.authorization.k8s.io", names);
const storage = (names: string): string => inGroup("storage.k8s.io", names);

// biome-ignore format: one row a line reads as a table
const ROWS: readonly Row[] = [
  // Credentials and configuration.
  ["secrets", { followed: `${READ} ${WRITE}`, "system-secrets": `${READ} patch ${DELETE}`, "system-config": PUT, "mounted-config": PUT, "replace-secrets": PUT, disruption: DELETE }],
  ["configmaps", { followed: PUT, harmless: READ, "system-config": PUT, "mounted-config": PUT, "watched-config": PUT, disruption: DELETE }],
  ["serviceaccounts", { followed: "create impersonate", harmless: READ, "account-settings": PUT, disruption: DELETE }],
  ["serviceaccounts/token", { followed: "create" }],

  // Identities and rights.
  ["users", { followed: "impersonate" }],
  ["groups", { followed: "impersonate", "half-a-way": "impersonate" }],
  [authentication("uids userextras"), { impersonation: `impersonate ${IMPERSONATE_USERS}` }],
  [authentication("users groups"), { followed: IMPERSONATE_USERS, impersonation: IMPERSONATE_USERS }],
  [authentication("serviceaccounts"), { followed: IMPERSONATE_ACCOUNTS, impersonation: IMPERSONATE_ACCOUNTS }],
  [authentication("nodes"), { followed: IMPERSONATE_NODES, impersonation: IMPERSONATE_NODES }],
  [rbac("roles clusterroles"), { followed: `${PUT} bind escalate`, harmless: READ, "half-a-way": "bind escalate", "share-rights": WRITE }],
  [rbac("rolebindings clusterrolebindings"), { followed: PUT, harmless: READ, "share-rights": WRITE }],
  [authentication("tokenreviews selfsubjectreviews"), { harmless: "create" }],
  [inGroup("authorization.k8s.io", "subjectaccessreviews localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews"), { harmless: "create" }],

  // Certificates. A request gives nothing until somebody approves it.
  [certificates("certificatesigningrequests"), { followed: `${READ} ${PUT}`, disruption: DELETE }],
  [certificates("certificatesigningrequests/approval"), { followed: CHANGE, harmless: "get", certificates: CHANGE }],
  [certificates("certificatesigningrequests/status podcertificaterequests/status"), { harmless: "get", certificates: CHANGE }],
  [certificates("certificatesigningrequests/nodeclient"), { followed: "create", certificates: "create" }],
  [certificates("certificatesigningrequests/selfnodeclient"), { harmless: "create" }],
  [certificates("signers"), { followed: "approve", certificates: "approve sign attest" }],
  [certificates("clustertrustbundles podcertificaterequests"), { harmless: READ, certificates: PUT, disruption: DELETE }],

  // Pods. Their labels and their address decide which Service sends them traffic.
  ["pods", { followed: PUT, harmless: READ, "run-code": PUT, traffic: PUT, disruption: DELETE }],
  ["pods/exec pods/attach", { followed: CONNECT, "run-code": CONNECT, "shared-host": CONNECT }],
  ["pods/ephemeralcontainers", { followed: CHANGE, harmless: "get", "run-code": CHANGE }],
  ["pods/portforward", { connect: CONNECT }],
  ["pods/proxy services/proxy", { connect: HTTP }],
  ["pods/log", { followed: "get", logs: "get" }],
  ["pods/status", { harmless: "get", traffic: CHANGE }],
  ["pods/binding bindings", { scheduling: "create" }],
  ["pods/eviction", { disruption: "create" }],
  ["pods/resize", { harmless: "get", disruption: CHANGE }],

  // Workloads. A StatefulSet makes its pods from a ControllerRevision, and nothing built in runs a PodTemplate.
  [`replicationcontrollers ${apps("deployments daemonsets statefulsets replicasets")} cronjobs.batch`, { followed: PUT, harmless: READ, "run-code": PUT, disruption: DELETE }],
  ["jobs.batch", { followed: "create", harmless: READ, "run-code": PUT, disruption: DELETE }],
  [apps("controllerrevisions"), { harmless: READ, "run-code": PUT, disruption: DELETE }],
  ["podtemplates", { harmless: `${READ} ${WRITE}` }],
  [`replicationcontrollers/scale ${apps("deployments/scale statefulsets/scale replicasets/scale")}`, { harmless: "get", disruption: CHANGE }],
  [`replicationcontrollers/status ${apps("deployments/status daemonsets/status statefulsets/status replicasets/status")}`, { harmless: "get", disruption: CHANGE }],
  ["jobs.batch/status cronjobs.batch/status horizontalpodautoscalers.autoscaling/status", { harmless: "get", disruption: CHANGE }],
  ["horizontalpodautoscalers.autoscaling poddisruptionbudgets.policy resourcequotas limitranges", { harmless: READ, disruption: WRITE }],
  ["poddisruptionbudgets.policy/status resourcequotas/status", { harmless: "get", disruption: CHANGE }],
  ["priorityclasses.scheduling.k8s.io runtimeclasses.node.k8s.io", { harmless: READ, scheduling: WRITE }],

  // Nodes, and what their kubelets ask about.
  ["nodes", { harmless: READ, "node-objects": WRITE }],
  ["nodes/status", { harmless: "get", "node-objects": CHANGE }],
  ["nodes/proxy", { followed: CONNECT, kubelet: HTTP }],
  ["nodes/checkpoint", { kubelet: "create", harmless: `get ${CHANGE} delete` }],
  ["nodes/log", { logs: HTTP }],
  ["nodes/metrics nodes/stats nodes/spec nodes/configz nodes/healthz nodes/pods", { harmless: HTTP }],

  // Namespaces. Their status and finalize subresources write labels too.
  ["namespaces", { followed: CHANGE, harmless: READ, namespaces: PUT, disruption: "delete" }],
  ["namespaces/status", { harmless: "get", namespaces: CHANGE }],
  ["namespaces/finalize", { namespaces: "update" }],

  // The network.
  [`services endpoints endpointslices.discovery.k8s.io ${networking("ingresses ingressclasses networkpolicies ipaddresses servicecidrs")}`, { harmless: READ, traffic: WRITE }],
  [`services/status ${networking("ingresses/status servicecidrs/status")}`, { harmless: "get", traffic: CHANGE }],

  // Storage and devices.
  ["persistentvolumes persistentvolumeclaims", { followed: "create", harmless: READ, storage: PUT, disruption: DELETE }],
  [storage("storageclasses csidrivers csinodes volumeattachments volumeattributesclasses"), { harmless: READ, storage: PUT, disruption: DELETE }],
  [`persistentvolumes/status persistentvolumeclaims/status ${storage("volumeattachments/status")}`, { harmless: "get", storage: CHANGE }],
  [`${storage("csistoragecapacities")} ${devices("resourceslices devicetaintrules")}`, { harmless: READ, scheduling: WRITE }],
  [devices("deviceclasses resourceclaims resourceclaimtemplates"), { harmless: READ, storage: PUT, disruption: DELETE }],
  [devices("resourceclaims/status"), { harmless: "get", storage: CHANGE }],
  [devices("resourceclaims/binding resourceclaims/driver"), { storage: CHANGE }],

  // The API server itself.
  [admission("mutatingwebhookconfigurations mutatingadmissionpolicies mutatingadmissionpolicybindings"), { followed: PUT, harmless: READ, admission: WRITE }],
  [admission("validatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings"), { harmless: READ, admission: WRITE }],
  [admission("validatingadmissionpolicies/status"), { harmless: `get ${CHANGE}` }],
  ["apiservices.apiregistration.k8s.io", { harmless: READ, "api-services": WRITE }],
  ["customresourcedefinitions.apiextensions.k8s.io", { harmless: READ, crds: WRITE }],
  ["apiservices.apiregistration.k8s.io/status customresourcedefinitions.apiextensions.k8s.io/status", { harmless: "get", disruption: CHANGE }],
  [`${flowControl("flowschemas prioritylevelconfigurations")} storageversionmigrations.storagemigration.k8s.io`, { harmless: READ, disruption: WRITE }],
  [`${flowControl("flowschemas/status prioritylevelconfigurations/status")} storageversionmigrations.storagemigration.k8s.io/status`, { harmless: `get ${CHANGE}` }],
  [inGroup("coordination.k8s.io", "leases leasecandidates"), { harmless: READ, leases: WRITE }],
  ["events events.events.k8s.io", { harmless: `${READ} ${WRITE}` }],
  ["componentstatuses", { harmless: "get list" }],

  // kubevouch's own.
  ["keyreviews.kubevouch.io", { harmless: "create" }],
  ["keyrotations.kubevouch.io", { disruption: "create" }],
  ["revocations.kubevouch.io", { harmless: READ, revocations: `${CHANGE} ${DELETE}`, disruption: "create" }],
];

/** Some verbs on one resource, which all have one class. */
export interface ClassifiedRight {
  /** Such as `deployments.apps/scale`. */
  readonly resource: string;
  readonly verbs: readonly string[];
  readonly class: RightClass;
}

export const CLASSIFIED_RIGHTS: readonly ClassifiedRight[] = ROWS.flatMap(([resources, classes]) =>
  resources.split(" ").flatMap((resource) =>
    Object.entries(classes).map(([name, verbs]) => ({
      resource,
      verbs: verbs.split(" "),
      class: name as RightClass,
    })),
  ),
);

/** The API server's dangerous paths outside the resources, with the verb that each takes. */
export const DEBUG_PATHS = [
  { verb: "get", path: "/logs/" },
  { verb: "get", path: "/debug/pprof/profile" },
  { verb: "put", path: "/debug/flags/v" },
];
