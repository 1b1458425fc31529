// What the dangerous rights allow that the search does not follow. The keys are printed as JSON, so they are a promise
// to users (docs/questions/reach.md). Answers list the risks in this order, which is roughly from the worst down.

export const RISKS = {
  "node-machine": "use a node's machine: its cloud role, its network, and every pod that lands there later",
  "cloud-role": "act in the cloud, with the role of a ServiceAccount",
  "shared-host": "use what a pod shares with its node, such as its network, its IPC or a folder",
  "system-secrets": "read the Secrets of kube-system, which may hold tokens and cloud keys that no source shows",
  "system-config": "change the cluster's own configuration, such as coredns, kube-proxy, aws-auth or bootstrap tokens",
  "mounted-config": "change a ConfigMap or Secret that a stronger pod mounts, and so perhaps what it runs",
  "watched-config": "change a ConfigMap that a stronger pod may read through the API",
  admission: "see, change or refuse others' writes with a webhook or policy, or turn one off",
  "api-services": "answer for an API group with an APIService, and so receive others' requests",
  crds: "change or delete a CRD, and send its objects to a conversion webhook",
  certificates: "approve or sign certificates, or change whom others trust",
  kubelet: "use the kubelet's API: run commands in a node's pods, or dump their memory",
  "custom-resources": "have a controller act for it, with the controller's rights",
  impersonation: "act as somebody else in part, or with attributes that webhooks and policies trust",
  "half-a-way": "become somebody stronger, as soon as it gets the one right that is still missing",
  "share-rights": "give its own rights to anybody for good, or take away those of others",
  "node-objects": "draw pods to a node, drive them off one, or point the API server at another kubelet",
  scheduling: "choose where and how others' pods run, such as on a node that it holds",
  namespaces: "set the labels by which Pod Security, policies and NetworkPolicies select namespaces",
  storage: "get at others' volumes and devices, a node's disk, or a storage driver's Secrets",
  "run-code": "run code in pods, with their network, their volumes and perhaps the node's cloud role",
  traffic: "redirect, expose or cut off traffic",
  connect: "reach any port of a pod or Service by port-forward or proxy, past NetworkPolicies",
  "replace-secrets": "plant or replace Secrets that others trust, such as TLS keys",
  "account-settings": "give a ServiceAccount a cloud role by annotation, or change its pull Secrets",
  logs: "read logs, which often hold credentials",
  "server-debug": "read the API server's logs and profiles, or make it log more",
  leases: "take over or stall a controller's leader election",
  revocations: "bring a revoked credential back",
  disruption: "delete, evict, scale or starve what runs, which also makes pods start anew elsewhere",
} as const;

export type RiskKind = keyof typeof RISKS;
