// A made-up cluster as `kubectl get -A -o json` gives it: pods have their defaults, their token volume and a status.
const RBAC = "rbac.authorization.k8s.io";
const TIME = "2025-01-01T00:00:00Z";
const [NAMESPACES, PODS_A_NODE, PODS_AN_APP] = [100, 30, 10];
const many = (length, make) => Array.from({ length }, (_, i) => make(i));

export function dump({ pods, bindings }) {
  const nodes = Math.ceil(pods / PODS_A_NODE);
  const items = [
    ...many(NAMESPACES, (i) => ({ ...stored("v1", "Namespace", `team-${i}`), status: { phase: "Active" } })),
    ...many(nodes, (i) => stored("v1", "Node", `node-${i}`)),
    ...many(Math.ceil(pods / PODS_AN_APP), (i) => stored("v1", "ServiceAccount", `app-${i}`, i)),
    ...many(pods, (i) => pod(i, `node-${i % nodes}`)),
    ...many(Math.ceil(bindings / 10), role),
    ...many(bindings, binding),
  ];
  return { apiVersion: "v1", items, kind: "List", metadata: { resourceVersion: "" } };
}

/**
 * The same with ways up. Every node runs a privileged DaemonSet, and another whose account reads all Secrets. Each team
 * has `edit`, one namespace in ten has no Pod Security, and one app is cluster-admin. No node is of the control plane,
 * as in a managed cluster, so a way over the nodes has to find that app.
 */
export function dumpWithEscalations({ pods, bindings }) {
  const { items, ...list } = dump({ pods, bindings });
  const nodes = items.filter(({ kind }) => kind === "Node").map(({ metadata }) => metadata.name);
  const apps = Math.ceil(pods / PODS_AN_APP);
  for (const [i, { metadata }] of items.slice(0, NAMESPACES).entries())
    if (i % 10 !== 0) metadata.labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const app = (i) => ({ kind: "ServiceAccount", namespace: `team-${i % NAMESPACES}`, name: `app-${i}` });
  const agent = (name) => ({ kind: "ServiceAccount", namespace: "agents", name });
  const added = [
    ...["network", "backup"].map((name) => stored("v1", "ServiceAccount", name, undefined, { namespace: "agents" })),
    ...nodes.flatMap((node) => [agentPod("network", node, { privileged: true }), agentPod("backup", node)]),
    clusterRole("backup", "secrets", ["list"]),
    clusterRole("debug", "pods/exec", ["create"]),
    bound("backup", "backup", agent("backup")),
    bound("deployer", "cluster-admin", app(apps - 1)),
    bound("support", "debug", { apiGroup: RBAC, kind: "Group", name: "support" }),
    ...many(NAMESPACES, (i) => bound("team", "edit", { apiGroup: RBAC, kind: "Group", name: `team-${i}` }, i)),
    ...many(Math.ceil(apps / 99), (i) => bound(`ci-${i}`, "edit", app(i * 99), i * 99)),
  ];
  return { ...list, items: [...items, ...added] };
}

function agentPod(name, nodeName, securityContext) {
  const { metadata, spec, ...rest } = pod(0, nodeName);
  const containers = [{ ...container(name), securityContext }];
  return {
    ...rest,
    metadata: { ...metadata, namespace: "agents", name: `${name}-${nodeName}` },
    spec: { ...spec, containers, serviceAccount: name, serviceAccountName: name },
  };
}

function clusterRole(name, resource, verbs) {
  return { ...stored(`${RBAC}/v1`, "ClusterRole", name), rules: [{ apiGroups: [""], resources: [resource], verbs }] };
}

function bound(name, clusterRoleName, subject, team) {
  return {
    ...stored(`${RBAC}/v1`, team === undefined ? "ClusterRoleBinding" : "RoleBinding", name, team),
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: clusterRoleName },
    subjects: [subject],
  };
}

function stored(apiVersion, kind, name, team = undefined, more = {}) {
  const namespace = team === undefined ? undefined : `team-${team % NAMESPACES}`;
  const metadata = { creationTimestamp: TIME, name, namespace, resourceVersion: "1", uid: crypto.randomUUID() };
  return { apiVersion, kind, metadata: { ...metadata, ...more } };
}

function role(i) {
  const rules = [{ apiGroups: [""], resources: ["configmaps", "secrets"], verbs: ["get", "list", "watch"] }];
  return { ...stored(`${RBAC}/v1`, "Role", `reader-${i}`, i), rules };
}

function binding(i) {
  const team = Math.floor(i / 10);
  return {
    ...stored(`${RBAC}/v1`, "RoleBinding", `reader-${i}`, team),
    roleRef: { apiGroup: RBAC, kind: "Role", name: `reader-${team}` },
    subjects: [{ apiGroup: RBAC, kind: "User", name: `user-${i}` }],
  };
}

function pod(i, nodeName) {
  const team = Math.floor(i / PODS_AN_APP);
  const app = `app-${team}`;
  const owner = { apiVersion: "apps/v1", controller: true, kind: "ReplicaSet", name: app, uid: crypto.randomUUID() };
  const conditions = ["Initialized", "Ready", "ContainersReady", "PodScheduled"];
  return {
    ...stored("v1", "Pod", `${app}-${i}`, team, { labels: { app }, ownerReferences: [owner] }),
    spec: {
      containers: [container(app)],
      dnsPolicy: "ClusterFirst",
      nodeName,
      restartPolicy: "Always",
      schedulerName: "default-scheduler",
      serviceAccount: app,
      serviceAccountName: app,
      terminationGracePeriodSeconds: 30,
      tolerations: ["not-ready", "unreachable"].map(toleration),
      volumes: [{ name: "credentials", secret: { defaultMode: 420, secretName: app } }, TOKEN_VOLUME],
    },
    status: {
      conditions: conditions.map((type) => ({ lastProbeTime: null, lastTransitionTime: TIME, status: "True", type })),
      containerStatuses: [{ name: "app", ready: true, restartCount: 0, state: { running: { startedAt: TIME } } }],
      phase: "Running",
      podIP: "10.0.0.1",
      qosClass: "Burstable",
      startTime: TIME,
    },
  };
}

function container(app) {
  return {
    env: [{ name: "LOG_LEVEL", value: "info" }],
    image: `registry.example/${app}:1.0`,
    imagePullPolicy: "IfNotPresent",
    name: "app",
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    volumeMounts: [
      { mountPath: "/credentials", name: "credentials" },
      { mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", name: TOKEN_VOLUME.name, readOnly: true },
    ],
  };
}

function toleration(state) {
  return { effect: "NoExecute", key: `node.kubernetes.io/${state}`, operator: "Exists", tolerationSeconds: 300 };
}

const TOKEN_VOLUME = {
  name: "kube-api-access-x7k2p",
  projected: {
    defaultMode: 420,
    sources: [
      { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
      { configMap: { items: [{ key: "ca.crt", path: "ca.crt" }], name: "kube-root-ca.crt" } },
      {
        downwardAPI: {
          items: [{ fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" }, path: "namespace" }],
        },
      },
    ],
  },
};
