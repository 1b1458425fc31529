// What makes a pod valid, on create and through each subresource. A near miss stands beside each refusal.
import { object } from "../lib/objects.mjs";

const container = (fields) => ({ name: "c", image: "app", ...fields });
const other = (fields) => container({ name: "d", ...fields });
const app = (fields, spec) => ({ containers: [container(fields)], ...spec });
const init = (fields, spec) => app({}, { initContainers: [other(fields)], ...spec });
const volume = (source, fields) => app(fields, { volumes: [{ name: "v", ...source }] });
const mount = (fields, more) =>
  volume({ emptyDir: {} }, { volumeMounts: [{ name: "v", mountPath: "/v", ...fields }], ...more });
const from = (valueFrom) => app({ env: [{ name: "A", valueFrom }] });
const resources = (requests, limits) => app({ resources: { requests, limits } });
const secured = (securityContext, spec) => app({}, { securityContext, ...spec });
const annotated = (annotations, spec = app()) => ({ ...spec, metadata: { annotations } });
const sysctl = (name, spec) => secured({ sysctls: [{ name, value: "" }] }, spec);
const user = (runAsUserName) => secured({ windowsOptions: { runAsUserName } });
const search = (domain) => app({}, { dnsConfig: { searches: [domain] } });
const labelled = (spec) => ({ ...app({}, spec), metadata: { labels: { app: "web", tier: "a" } } });
const apart = (term) =>
  labelled({
    affinity: {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone", ...term }] },
    },
  });
const zones = { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule" };
const spread = (fields) => labelled({ topologySpreadConstraints: [{ ...zones, ...fields }] });
const nodes = (term) =>
  app(
    {},
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } } },
  );
const claims = (...used) =>
  app({ resources: { claims: used } }, { resourceClaims: [{ name: "gpu", resourceClaimName: "a" }] });
const ephemeral = (spec, metadata) =>
  volume({
    ephemeral: {
      volumeClaimTemplate: {
        metadata,
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
      },
    },
  });

const tcp = { tcpSocket: { port: 80 } };
const hostPort = (fields) => ({ ports: [{ containerPort: 80, hostPort: 80, ...fields }] });
const pvc = { persistentVolumeClaim: { claimName: "a" } };
const device = { volumeDevices: [{ name: "v", devicePath: "/dev/v" }] };
const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
const iscsi = { targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0 };
const APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/c";
const SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
const COST = "controller.kubernetes.io/pod-deletion-cost";
const TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations";

const CREATES = {
  "a port name of 15": app({ ports: [{ name: "a".repeat(15), containerPort: 65535 }] }),
  "a port name of 16": app({ ports: [{ name: "a".repeat(16), containerPort: 80 }] }),
  "a host port twice": { containers: [container(hostPort()), other(hostPort())] },
  "a host port in two protocols": { containers: [container(hostPort()), other(hostPort({ protocol: "UDP" }))] },
  "a host port also in an init container": app(hostPort(), { initContainers: [other(hostPort())] }),
  "another host port on the host's network": app(hostPort({ hostPort: 81 }), { hostNetwork: true }),
  "an init container's other host port there": init(hostPort({ hostPort: 81 }), { hostNetwork: true }),
  "a padded image": app({ image: "app " }),
  "two handlers": app({ readinessProbe: { ...tcp, exec: { command: ["a"] } } }),
  "readiness that needs two successes": app({ readinessProbe: { ...tcp, successThreshold: 2 } }),
  "startup that needs two successes": app({ startupProbe: { ...tcp, successThreshold: 2 } }),
  "a header without a value": app({ livenessProbe: { httpGet: { port: "web", httpHeaders: [{ name: "A" }] } } }),
  "a probe in an init container": init({ readinessProbe: tcp }),
  "a probe in a sidecar": init({ readinessProbe: tcp, restartPolicy: "Always" }),
  "a sleep as long as the grace": app({ lifecycle: { preStop: { sleep: { seconds: 30 } } } }),
  "a longer sleep": app({ lifecycle: { preStop: { sleep: { seconds: 31 } } } }),
  "no sleep": app({ lifecycle: { preStop: { sleep: { seconds: 0 } } } }),
  "a resize policy in an init container": init({
    resizePolicy: [{ resourceName: "cpu", restartPolicy: "NotRequired" }],
  }),
  "a restart on resize in an init container": init({
    resizePolicy: [{ resourceName: "cpu", restartPolicy: "RestartContainer" }],
  }),
  "a restart on resize that never restarts": app(
    { resizePolicy: [{ resourceName: "cpu", restartPolicy: "RestartContainer" }] },
    { restartPolicy: "Never" },
  ),
  "a variable with odd characters": app({ env: [{ name: "1 a.b/c" }] }),
  "a variable with an equals sign": app({ env: [{ name: "a=b" }] }),
  "a label as a variable": from({ fieldRef: { fieldPath: "metadata.labels['a.io/b']" } }),
  "all labels as a variable": from({ fieldRef: { fieldPath: "metadata.labels" } }),
  "the old name of the node": from({ fieldRef: { fieldPath: "spec.host" } }),
  "memory in Mi": from({ resourceFieldRef: { resource: "limits.memory", divisor: "1Mi" } }),
  "cpu in Mi": from({ resourceFieldRef: { resource: "limits.cpu", divisor: "1Mi" } }),
  "huge pages as a variable": from({ resourceFieldRef: { resource: "limits.hugepages-2Mi" } }),
  "a variable from a file": from({ fileKeyRef: { volumeName: "v", path: "a", key: "A" } }),
  "envFrom a name that ends in a dash": app({ envFrom: [{ secretRef: { name: "ab-" } }] }),
  "a request equal to its limit in other units": resources({ memory: "1Gi" }, { memory: "1073741824" }),
  "a request one byte above": resources({ memory: "1073741825" }, { memory: "1Gi" }),
  "a request above by less than is kept": resources({ cpu: "900u" }, { cpu: "100u" }),
  "a resource without a domain": resources({}, { gpu: "1" }),
  "a device": resources({}, { "a.io/gpu": "1" }),
  "half a device": resources({}, { "a.io/gpu": "500m" }),
  "a device without a limit": resources({ "a.io/gpu": "1" }),
  "two huge pages": resources({}, { cpu: "1", "hugepages-2Mi": "4Mi" }),
  "one and a half": resources({}, { cpu: "1", "hugepages-2Mi": "3Mi" }),
  "huge pages alone": resources({}, { "hugepages-2Mi": "4Mi" }),
  "a pod that covers its sidecar": app(cpu("100m"), {
    initContainers: [other({ ...cpu("200m"), restartPolicy: "Always" })],
    ...cpu("300m"),
  }),
  "a pod that does not": app(cpu("101m"), {
    initContainers: [other({ ...cpu("200m"), restartPolicy: "Always" })],
    ...cpu("300m"),
  }),
  "a pod that covers an init container": app(cpu("300m"), { initContainers: [other(cpu("300m"))], ...cpu("300m") }),
  "a pod that requests only memory": app(cpu("1"), { resources: { requests: { memory: "1Gi" } } }),
  "a pod's limit below its requests": app(cpu("2"), { resources: { limits: { cpu: "1" } } }),
  "a pod's storage": app({}, { resources: { limits: { "ephemeral-storage": "1Gi" } } }),
  "two requests of a claim": claims({ name: "gpu", request: "a" }, { name: "gpu", request: "b" }),
  "a claim and a request of it": claims({ name: "gpu" }, { name: "gpu", request: "b" }),
  "an unknown claim": claims({ name: "tpu" }),
  "a mode of 0777": volume({ configMap: { name: "a", defaultMode: 0o777 } }),
  "a mode of 01000": volume({ configMap: { name: "a", defaultMode: 0o1000 } }),
  "a host path that climbs": volume({ hostPath: { path: "/a/../b" } }),
  "a file of the downward API without a source": volume({ downwardAPI: { items: [{ path: "a" }] } }),
  "an iSCSI disk": volume({ iscsi }),
  "CHAP without a Secret": volume({ iscsi: { ...iscsi, chapAuthSession: true } }),
  "ScaleIO without a Secret": volume({ scaleIO: { gateway: "a", system: "b", volumeName: "c" } }),
  "a relative NFS path": volume({ nfs: { server: "a", path: "b" } }),
  "an ephemeral volume": ephemeral({ storageClassName: "" }, { labels: { a: "b" } }),
  "an ephemeral volume with a name": ephemeral({}, { name: "a" }),
  "ReadWriteOncePod among others": ephemeral({ accessModes: ["ReadWriteOncePod", "ReadWriteOnce"] }),
  "a device from a claim": volume(pvc, device),
  "a device from a folder": volume({ emptyDir: {} }, device),
  "a device in a user namespace": { ...volume(pvc, device), hostUsers: false },
  "both kinds of subPath": mount({ subPath: "a", subPathExpr: "b" }),
  Bidirectional: mount({ mountPropagation: "Bidirectional" }),
  "Bidirectional when privileged": mount(
    { mountPropagation: "Bidirectional" },
    { securityContext: { privileged: true } },
  ),
  "recursively read-only": mount({ readOnly: true, recursiveReadOnly: "Enabled" }),
  "recursively read-only but writable": mount({ recursiveReadOnly: "Enabled" }),
  "the highest user": secured({ runAsUser: 2 ** 31 - 1 }),
  "a higher user": secured({ runAsUser: 2 ** 31 }),
  "SYS_ADMIN without escalation": app({
    securityContext: { allowPrivilegeEscalation: false, capabilities: { add: ["SYS_ADMIN"] } },
  }),
  "CAP_SYS_ADMIN without escalation": app({
    securityContext: { allowPrivilegeEscalation: false, capabilities: { add: ["CAP_SYS_ADMIN"] } },
  }),
  "an unmasked proc": app({ securityContext: { procMount: "Unmasked" } }),
  "an unmasked proc in a user namespace": app({ securityContext: { procMount: "Unmasked" } }, { hostUsers: false }),
  "a local profile without a name": secured({ seccompProfile: { type: "Localhost" } }),
  "SELinux by mount option": secured({ seLinuxChangePolicy: "MountOption" }),
  "a network sysctl": sysctl("net/ipv4/ip_forward"),
  "a network sysctl on the host's network": sysctl("net/ipv4/ip_forward", { hostNetwork: true }),
  "an IPC sysctl on the host's IPC": sysctl("kernel.shmmax", { hostIPC: true }),
  "another sysctl on the host's IPC": sysctl("kernel.shm_next_id", { hostIPC: true }),
  "a Windows user": user("NT AUTHORITY\\Local service"),
  "a Windows user with a slash": user("a/b"),
  "a host process": secured({ windowsOptions: { hostProcess: true } }, { hostNetwork: true }),
  "a host process on its own network": secured({ windowsOptions: { hostProcess: true } }),
  "a user id on Linux": secured({ runAsUser: 1 }, { os: { name: "linux" } }),
  "a user id on Windows": secured({ runAsUser: 1 }, { os: { name: "windows" } }),
  "a pod's resources on Windows": app({}, { ...cpu("1"), os: { name: "windows" } }),
  "no DNS at all": app({}, { dnsPolicy: "None" }),
  "a name server with leading zeros": app({}, { dnsPolicy: "None", dnsConfig: { nameservers: ["010.0.0.1"] } }),
  "a search with an underscore": search("_a.b_c."),
  "a search in upper case": search("A.b"),
  "a toleration of everything": app({}, { tolerations: [{ operator: "Exists" }] }),
  "a toleration of nothing": app({}, { tolerations: [{ effect: "NoSchedule" }] }),
  "seconds without NoExecute": app({}, { tolerations: [{ key: "a", tolerationSeconds: 1 }] }),
  "an empty node selector term": nodes({}),
  "a node by name": nodes({ matchFields: [{ key: "metadata.name", operator: "In", values: ["a"] }] }),
  "two nodes by name": nodes({ matchFields: [{ key: "metadata.name", operator: "In", values: ["a", "b"] }] }),
  "label keys without a selector": apart({ matchLabelKeys: ["app"] }),
  "a label key that is selected": apart({ labelSelector: { matchLabels: { app: "web" } }, matchLabelKeys: ["app"] }),
  "a selected label key that the pod lacks": apart({
    labelSelector: { matchLabels: { b: "c" } },
    matchLabelKeys: ["b"],
  }),
  "a spread key that is selected": spread({ labelSelector: { matchLabels: { app: "web" } }, matchLabelKeys: ["app"] }),
  "a spread over any text": spread({ topologyKey: "not a key" }),
  "domains that are only wished for": spread({ minDomains: 2, whenUnsatisfiable: "ScheduleAnyway" }),
  "a negative deletion cost": annotated({ [COST]: "-5" }),
  "a deletion cost with a plus": annotated({ [COST]: "+5" }),
  "AppArmor for an unknown container": annotated({ [`${APP_ARMOR}x`]: "unconfined" }),
  "AppArmor against the pod's": annotated(
    { [APP_ARMOR]: "unconfined" },
    secured({ appArmorProfile: { type: "RuntimeDefault" } }),
  ),
  "AppArmor against the container's": annotated(
    { [APP_ARMOR]: "unconfined" },
    app({ securityContext: { appArmorProfile: { type: "RuntimeDefault" } } }),
  ),
  "seccomp by its old name": annotated(
    { [SECCOMP]: "docker/default" },
    secured({ seccompProfile: { type: "RuntimeDefault" } }),
  ),
  "seccomp against the field": annotated(
    { [SECCOMP]: "unconfined" },
    secured({ seccompProfile: { type: "RuntimeDefault" } }),
  ),
  "tolerations in an annotation": annotated({ [TOLERATIONS]: '[{"key":"a","operator":"Exists"}]' }),
  "tolerations in an annotation that is no JSON": annotated({ [TOLERATIONS]: "a" }),
  "a wrong toleration in an annotation": annotated({ [TOLERATIONS]: '[{"key":"a","operator":"In"}]' }),
};

const firstContainer = ({ spec }) => spec.containers[0];
const pullPolicy = (image) => [app({ image }), (pod) => firstContainer(pod).imagePullPolicy];

/** A spec, and what to observe of the pod that is made from it. */
const RESULTS = {
  "requests from the pod's limits": [
    { containers: [container(cpu("100m")), other(cpu("1"))], resources: { limits: { cpu: "2", memory: "1Gi" } } },
    ({ spec, status }) => [spec.resources, status.qosClass],
  ],
  "memory and huge pages from the containers": [
    app(
      { resources: { limits: { memory: "512Mi", "hugepages-2Mi": "4Mi" } } },
      { resources: { limits: { memory: "1G" } } },
    ),
    ({ spec }) => spec.resources,
  ],
  "label keys in an affinity": [
    apart({ labelSelector: {}, matchLabelKeys: ["app", "absent"], mismatchLabelKeys: ["tier"] }),
    ({ spec }) => spec.affinity,
  ],
  "label keys in a spread": [
    spread({ labelSelector: {}, matchLabelKeys: ["app"] }),
    ({ spec }) => spec.topologySpreadConstraints,
  ],
  "disabled fields of a container": [
    app({ restartPolicy: "x", restartPolicyRules: [{}], lifecycle: { stopSignal: "x" } }),
    firstContainer,
  ],
  "an init container that never restarts": [init({ restartPolicy: "Never" }), ({ spec }) => spec.initContainers],
  "disabled sources": [
    app(
      {},
      {
        volumes: [
          { name: "a", emptyDir: {}, image: {} },
          { name: "b", projected: { sources: [{ clusterTrustBundle: {} }] } },
        ],
      },
    ),
    ({ spec }) => spec.volumes,
  ],
  "an image volume": [
    volume({ image: { reference: "a" } }, { volumeMounts: [{ name: "v", mountPath: "/v" }] }),
    ({ spec }) => [spec.volumes, spec.containers[0].volumeMounts],
  ],
  "a host name of its own": [app({}, { hostnameOverride: "_" }), ({ spec }) => spec.hostnameOverride],
  "pulling from a registry with a port": pullPolicy("Example.com:5000/a__b/c"),
  "pulling a placeholder": pullPolicy("IMAGE"),
};

const exited = (exitCode) => ({ containerStatuses: [{ name: "c", state: { terminated: { exitCode } } }] });
const running = { status: { containerStatuses: [{ name: "c", state: { running: {} } }] } };
const debug = (fields) => ({ spec: { ephemeralContainers: [other(fields)] } });
const ips = (...addresses) => addresses.map((ip) => ({ ip }));
const memory = (amount) => ({ resources: { requests: { memory: amount } } });

/** A spec, a subresource, a merge patch of it, and a status that is written first. */
const UPDATES = {
  "the same amount in other units": [app(memory("1Gi")), "", { spec: app(memory("1073741824")) }],
  "another amount": [app(memory("1Gi")), "", { spec: app(memory("1073741825")) }],
  "a disabled field": [app(), "", { spec: { hostnameOverride: "a" } }],
  "a wrong deletion cost": [app(), "", { metadata: { annotations: { [COST]: "a" } } }],
  "a wrong deletion cost with the status": [app(), "/status", { metadata: { annotations: { [COST]: "a" } } }],
  "an address of each family": [app(), "/status", { status: { podIPs: ips("10.0.0.1", "fd00::1") } }],
  "two addresses of one": [app(), "/status", { status: { podIPs: ips("10.0.0.1", "10.0.0.2") } }],
  "only podIP": [app(), "/status", { status: { podIP: "10.0.0.2" } }, { podIPs: ips("10.0.0.1") }],
  "only hostIP": [app(), "/status", { status: { hostIP: "a" } }],
  "host addresses without hostIP": [app(), "/status", { status: { hostIPs: ips("10.0.0.1") } }],
  "a condition with a space": [app(), "/status", { status: { conditions: [{ type: "a b", status: "True" }] } }],
  "running again": [app(), "/status", running, exited(0)],
  "running again after a failure": [app({}, { restartPolicy: "OnFailure" }), "/status", running, exited(1)],
  "running again after a success": [app({}, { restartPolicy: "OnFailure" }), "/status", running, exited(0)],
  "a debugger": [app(), "/ephemeralcontainers", debug({ targetContainerName: "c" })],
  "a debugger with a wrong variable": [app(), "/ephemeralcontainers", debug({ env: [{ name: "=" }] })],
  "a debugger that restarts": [app(), "/ephemeralcontainers", debug({ restartPolicy: "Always" })],
  "a debugger with restart rules": [app(), "/ephemeralcontainers", debug({ restartPolicyRules: [{}] })],
  "a resize": [app(cpu("1")), "/resize", { spec: app(cpu("2")) }],
  "a resize above the limit": [
    resources({ cpu: "1" }, { cpu: "2" }),
    "/resize",
    { spec: resources({ cpu: "3" }, { cpu: "2" }) },
  ],
  "a resize on Windows": [app(cpu("1"), { os: { name: "windows" } }), "/resize", { spec: app(cpu("2")) }],
};

export default async function (t) {
  const pod = ({ metadata, ...spec }, name = "a") =>
    object("v1", "Pod", name, "default", { metadata, spec: { automountServiceAccountToken: false, ...spec } });
  const tryOut = (spec) => t.admin.post("/api/v1/namespaces/default/pods?dryRun=All", pod(spec));
  for (const [name, spec] of Object.entries(CREATES)) await t.see(name, tryOut(spec));
  for (const [name, [spec, pick]] of Object.entries(RESULTS)) await t.see(name, tryOut(spec), pick);
  for (const [index, [name, [spec, subresource, patch, status]]] of Object.entries(UPDATES).entries()) {
    const made = pod(spec, `p${index}`);
    await t.create(made);
    if (status) await t.must(t.admin.patch(`${t.path(made)}/status`, { status }));
    await t.see(name, t.admin.patch(t.path(made) + subresource, patch), ({ status }) => [status.podIP, status.podIPs]);
  }
}
