// The values that mutations use: valid ones first, then those at and beyond the edges of a rule.

const long = (length) => "a".repeat(length);
const words = (text) => text.split(" ");

/** By the type of a field. */
export const ANY = {
  string: [
    ...words("web data Web a_b a.b a/b /a a:b -a a- 1 1a 80 * . .. ../a a/../b a%b é example.com/a 10.0.0.1"),
    ...["", "", " ", "a b", long(15), long(16), long(52), long(53), long(63), long(64), long(253), long(254)],
  ],
  boolean: [true, false],
  int32: [1, 2, 0, 0, -1, -1, 3, 10, 100, 101, 511, 512, 600, 65535, 65536, 100000, 100001, 2 ** 31 - 1],
  int64: [1, 600, 0, 0, -1, -1, 30, 599, 3600, 2 ** 31 - 1, 2 ** 31, 2 ** 32 + 1],
  intOrString: [
    1,
    80,
    0,
    -1,
    65535,
    65536,
    "",
    ...words("http 0% 1% 50% 100% 101% -1% 1.5% 00% 80 % HTTP a--b -a 1-2"),
    long(16),
  ],
  quantity: words("1 2Gi 0 -1 100m 1500m 1u 2 64Mi 2Mi 3Mi 1Ti 1e3"),
  time: ["2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z", "2024-01-01T00:00:00Z"],
};

const ADDRESSES = words(
  "192.0.2.1 2001:db8::1 10.0.0.77 10.0.0.300 010.0.0.9 127.0.0.1 0.0.0.0 169.254.1.1 224.0.0.1 ::1 ::ffff:192.0.2.1 2001:DB8::1 fe80::1%eth0 192.0.2 192.0.2.0/24 localhost None",
);
const BLOCKS = words(
  "10.0.0.0/8 10.1.0.0/16 10.1.2.0/24 10.1.2.3/24 10.1.2.3/32 0.0.0.0/0 192.0.2.0/24 10.0.0.0/33 010.0.0.0/8 10.0.0.0/08 10.0.0.1 ::/0 2001:db8::/32 2001:db8:1::/48 2001:db8::/129 ::ffff:10.1.0.0/112 10.0.0.0/ 10/8",
);
const HOSTS = words(
  "a.example.com example.com *.example.com * *.* a.*.com *a.com A.example.com a.com. a.com:80 https://a.com 192.0.2.1 010.0.0.1 1.2.3 a_b.com _a.com . ::1",
);
const PATHS = words(
  "a /a a/b /a/b / /a/ //a /a//b /a/./b /a/../b /a/.. /a/. /a%2fb /a%2Fb .. ..a ../a a/.. /a(/|$) /* /a:b /dev/x /data",
);
const LABEL_KEYS = [
  ...words(
    "app tier example.com/a kubernetes.io/hostname metadata.name a/b/c /a a/ -a A_b Example.com/a job-name controller-uid",
  ),
  "",
  "a b",
  long(64),
];
const RESOURCES = words(
  "cpu memory ephemeral-storage storage hugepages-2Mi hugepages-x example.com/gpu gpu CPU pods kubernetes.io/a requests.example.com/a",
);
const PORTS = [80, 443, 0, -1, 1, 53, 8080, 65535, 65536];
const ANNOTATIONS = words(
  "note example.com/a a/b/c kubernetes.io/ingress.class kubernetes.io/config.mirror controller.kubernetes.io/pod-deletion-cost container.apparmor.security.beta.kubernetes.io/app container.apparmor.security.beta.kubernetes.io/none seccomp.security.alpha.kubernetes.io/pod service.beta.kubernetes.io/load-balancer-source-ranges service.kubernetes.io/topology-mode deprecated.daemonset.template.generation",
);

/** A row's key lists fields, each as `name` or as `Struct.name`. */
function byField(rows) {
  const entries = Object.entries(rows).map(([fields, values]) => [
    fields,
    typeof values === "string" ? words(values) : values,
  ]);
  return new Map(entries.flatMap(([fields, values]) => words(fields).map((field) => [field, values])));
}

/** The keys of maps. */
export const KEYS = byField({
  "labels matchLabels nodeSelector selector": LABEL_KEYS,
  annotations: ANNOTATIONS,
  "limits requests overhead allocatedResources capacity": RESOURCES,
});

export const VALUES = byField({
  "ip clusterIP clusterIPs externalIPs loadBalancerIP nameservers podIP hostIP": ADDRESSES,
  "cidr except loadBalancerSourceRanges service.beta.kubernetes.io/load-balancer-source-ranges": BLOCKS,
  "host hosts hostname hostnames externalName searches hostnameOverride": HOSTS,
  "path mountPath subPath subPathExpr devicePath localhostProfile directory": PATHS,
  "key topologyKey matchLabelKeys mismatchLabelKeys conditionType": LABEL_KEYS,
  "containerPort hostPort endPort number ServicePort.port GRPCAction.port": PORTS,
  "nodePort healthCheckNodePort": [30080, 32767, 0, 80, 29999, 30000, 32768, 65536, -1],
  "defaultMode mode": [0o644, 0o400, 0, 0o777, 0o1000, 644, -1],
  values: ["a", "b", "5", "", "a b", -1, 0, 1, 2, 42, 256],
  protocol: "TCP UDP SCTP tcp HTTP",
  scheme: "HTTP HTTPS http",
  appProtocol: "http kubernetes.io/h2c a/b/c",
  "imagePullPolicy pullPolicy": "Always IfNotPresent Never always",
  restartPolicy: "Always Never OnFailure NotRequired RestartContainer never",
  terminationMessagePolicy: "File FallbackToLogsOnError file",
  dnsPolicy: "ClusterFirst Default None ClusterFirstWithHostNet",
  preemptionPolicy: "Never PreemptLowerPriority",
  operator: "In Exists NotIn DoesNotExist Equal Gt Lt in",
  effect: "NoSchedule NoExecute PreferNoSchedule",
  whenUnsatisfiable: "DoNotSchedule ScheduleAnyway",
  "nodeAffinityPolicy nodeTaintsPolicy": "Honor Ignore",
  mountPropagation: "None HostToContainer Bidirectional",
  recursiveReadOnly: "Disabled IfPossible Enabled",
  procMount: "Default Unmasked",
  fsGroupChangePolicy: "Always OnRootMismatch",
  supplementalGroupsPolicy: "Merge Strict",
  seLinuxChangePolicy: "Recursive MountOption",
  "add drop": "NET_ADMIN ALL SYS_ADMIN CAP_SYS_ADMIN",
  "SeccompProfile.type AppArmorProfile.type": "RuntimeDefault Unconfined Localhost",
  "container.apparmor.security.beta.kubernetes.io/app seccomp.security.alpha.kubernetes.io/pod":
    "runtime/default unconfined localhost/a localhost/../a docker/default",
  "HostPathVolumeSource.type": "Directory File DirectoryOrCreate FileOrCreate Socket CharDevice BlockDevice",
  medium: "Memory HugePages HugePages-2Mi",
  "PodOS.name": "linux windows Linux",
  "Sysctl.name": "net.core.somaxconn kernel/shm_rmid_forced kernel.sem Net.a a..b",
  "EnvVar.name prefix": ["A", "a.b", "1A", "A=B", "A B", "é", ""],
  fieldPath:
    "metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations metadata.labels['a'] metadata.annotations['A/b'] metadata.labels['a/b/c'] metadata.name['a'] spec.nodeName spec.host spec.serviceAccountName spec.restartPolicy status.podIP status.podIPs status.hostIP status.hostIPs status.phase",
  apiVersion: "v1 v1 v2 apps/v1",
  resource: "limits.cpu requests.memory limits.ephemeral-storage limits.hugepages-2Mi cpu limits.gpu",
  resourceName: RESOURCES,
  containerName: "app app init none",
  accessModes: "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod",
  volumeMode: "Filesystem Block",
  apiGroup: "example.com snapshot.storage.k8s.io Example",
  kind: "PersistentVolumeClaim Bucket Shared Managed a/b",
  cachingMode: "None ReadOnly ReadWrite",
  "ServiceSpec.type": "ClusterIP NodePort LoadBalancer ExternalName",
  sessionAffinity: "None ClientIP",
  "externalTrafficPolicy internalTrafficPolicy": "Cluster Local",
  ipFamilies: "IPv4 IPv6 ipv4",
  ipFamilyPolicy: "SingleStack PreferDualStack RequireDualStack",
  trafficDistribution: "PreferClose PreferSameZone PreferSameNode",
  ipMode: "VIP Proxy",
  "ClientIPConfig.timeoutSeconds": [1, 86400, 0, -1, 86401],
  "DeploymentStrategy.type DaemonSetUpdateStrategy.type StatefulSetUpdateStrategy.type":
    "RollingUpdate Recreate OnDelete",
  podManagementPolicy: "OrderedReady Parallel",
  "whenDeleted whenScaled": "Retain Delete",
  completionMode: "Indexed NonIndexed",
  podReplacementPolicy: "Failed TerminatingOrFailed",
  action: "FailJob Ignore Count FailIndex Restart",
  status: "True False Unknown",
  "JobCondition.type": "Complete Failed FailureTarget SuccessCriteriaMet Suspended",
  "succeededIndexes completedIndexes failedIndexes": [
    "0",
    "0-1",
    "0,2",
    "1-3",
    "1-0",
    "1,1",
    "2,1",
    "0-1,1",
    "0-0",
    "0-1-2",
    "+1",
    "-1",
    "0,",
    "9",
    " 1",
    "",
  ],
  "managedBy controller loadBalancerClass": [
    "example.com/a",
    "kubernetes.io/job-controller",
    "a",
    "a/",
    "/a",
    "A.com/a",
    "a.com/a b",
    "a.com/a/b",
    `a.com/${long(58)}`,
    `a.com/${long(245)}`,
  ],
  concurrencyPolicy: "Allow Forbid Replace",
  schedule: [
    ...words("@hourly @daily @midnight @annually @reboot @Daily @every"),
    ..."@every 1h30m|@every 0|@every 1d|@every -5s|TZ=UTC 0 0 * * *|CRON_TZ=UTC 0 0 * * *|* * * *|0 0 * * * *| 0  0 * * * ".split(
      "|",
    ),
    ...words("*/5 5/10 0-59/2 1,2 1,,2 , ? 60 5-1 */0 */100 1-2-3 *-5 1/2/3 +1 01 -1 H 1.5 */-1").map(
      (minute) => `${minute} * * * *`,
    ),
    ...words("0 31 32 L 15W ?").map((day) => `0 0 ${day} 2 *`),
    ...words("0 12 13 jan JAN-Mar january mon").map((month) => `0 0 1 ${month} *`),
    ...words("0 6 7 SUN mon-fri fri-sun 1#2 5L */mon").map((weekday) => `0 0 * * ${weekday}`),
  ],
  timeZone:
    "UTC Europe/Berlin Etc/GMT+5 Asia/Kolkata Asia/Calcutta US/Pacific EST EST5EDT CET PST IST Local utc europe/berlin Europe/Berlim +01:00 GMT+1 Europe ../UTC America/Argentina/Buenos_Aires",
  pathType: "Prefix Exact ImplementationSpecific prefix",
  scope: "Cluster Namespace",
  policyTypes: "Ingress Egress ingress",
  unhealthyPodEvictionPolicy: "IfHealthyBudget AlwaysAllow",
});
