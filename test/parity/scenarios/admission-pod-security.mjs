// The PodSecurity plug-in: versions, the three modes, templates, updates, label validation and exemptions.
import { binding, object, pod, role } from "../lib/objects.mjs";

const labelled = (labels) =>
  Object.fromEntries(Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]));
const namespace = (name, labels) =>
  object("v1", "Namespace", name, undefined, { metadata: { labels: labelled(labels) } });
const container = (more = {}) => ({ name: "app", image: "app", ...more });
const withContext = (securityContext, spec = {}) => ({ containers: [container({ securityContext })], ...spec });
const privileged = withContext({ privileged: true });
const confined = {
  allowPrivilegeEscalation: false,
  runAsNonRoot: true,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};
const sysctl = (name) => ({ securityContext: { sysctls: [{ name, value: "1" }] } });
/** Which levels the warnings name, and how many there are. */
const warned = (_, { headers }) =>
  [...String(headers.warning ?? "").matchAll(/299 - "((?:[^"\\]|\\.)*)"/g)]
    .filter(([, text]) => /Pod ?Security|other pod|: privileged/.test(text))
    .map(([, text]) => (/exempt/.test(text) ? "exempt" : (/\w+:(?:latest|v1\.\d+)/.exec(text)?.[0] ?? text)));

export async function prepare(space) {
  const configuration = {
    apiVersion: "pod-security.admission.config.k8s.io/v1",
    kind: "PodSecurityConfiguration",
    defaults: { enforce: "baseline" },
    exemptions: { namespaces: ["exempt"], usernames: ["alice"], runtimeClasses: ["sandbox"] },
  };
  const file = {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AdmissionConfiguration",
    plugins: [{ name: "PodSecurity", configuration }],
  };
  return { flags: { "admission-control-config-file": space.file("admission.json", JSON.stringify(file)) } };
}

export default async function (t) {
  const tryOut = (name, it, client = t.admin) => t.see(name, client.post(`${t.collection(it)}?dryRun=All`, it), warned);
  const strategic = (path, patch) => t.admin.patch(path, patch, "strategic");

  const specs = {
    plain: {},
    confined: withContext(confined),
    "keeps capabilities": withContext({ ...confined, capabilities: {} }),
    "no seccomp": withContext({ ...confined, seccompProfile: undefined }),
    unconfined: withContext({ ...confined, seccompProfile: { type: "Unconfined" } }),
    "user 0": withContext({ ...confined, runAsUser: 0 }),
    "root in a user namespace": withContext({ ...confined, runAsNonRoot: false }, { hostUsers: false }),
    "unmasked in a user namespace": withContext({ ...confined, procMount: "Unmasked" }, { hostUsers: false }),
    windows: withContext({ runAsNonRoot: true }, { os: { name: "windows" } }),
    "reserved ports": sysctl("net.ipv4.ip_local_reserved_ports"),
    keepalive: sysctl("net.ipv4.tcp_keepalive_time"),
    rmem: sysctl("net.ipv4.tcp_rmem"),
    lowat: sysctl("net.ipv4.tcp_notsent_lowat"),
    engine: withContext({ seLinuxOptions: { type: "container_engine_t" } }),
    "probe host": { containers: [container({ livenessProbe: { tcpSocket: { host: "a", port: 1 } } })] },
    nfs: withContext(confined, { volumes: [{ name: "v", nfs: { server: "a", path: "/" } }] }),
  };
  for (const level of ["baseline", "restricted"]) {
    for (const version of ["v1.7", "v1.18", "v1.21", "v1.22", "v1.24", "v1.27", "v1.30", "v1.31", "v1.33", "v1.99"]) {
      const name = `${level}-${version.replace(".", "-")}`;
      await t.create(namespace(name, { enforce: level, "enforce-version": version }));
      const admitted = [];
      for (const [title, spec] of Object.entries(specs))
        admitted.push(
          `${title} ${(await t.admin.post(`/api/v1/namespaces/${name}/pods?dryRun=All`, pod(name, "p", spec))).code}`,
        );
      await t.see(name, admitted);
    }
  }

  await t.create(
    namespace("open", { enforce: "privileged" }),
    namespace("warns", { enforce: "privileged", warn: "baseline", "warn-version": "v1.30" }),
    namespace("audits", { enforce: "privileged", audit: "restricted" }),
    namespace("strict", { enforce: "restricted", "enforce-version": "v1.33" }),
    namespace("quiet", { enforce: "restricted", warn: "privileged" }),
    namespace("exempt", { enforce: "restricted" }),
    object("node.k8s.io/v1", "RuntimeClass", "sandbox", undefined, { handler: "sandbox" }),
    object("node.k8s.io/v1", "RuntimeClass", "other", undefined, { handler: "other" }),
    binding(
      "strict",
      "writers",
      role(null, "cluster-admin"),
      ["alice", "bob"].map((name) => ({ kind: "User", name })),
    ),
  );
  const template = { metadata: { labels: { a: "b" } }, spec: { ...privileged, restartPolicy: "Never" } };
  const running = { selector: { matchLabels: { a: "b" } }, template: { ...template, spec: privileged } };
  for (const name of ["default", "open", "warns", "audits", "strict", "quiet", "exempt"]) {
    await tryOut(`a privileged pod in ${name}`, pod(name, "p", privileged));
    await tryOut(`its Deployment in ${name}`, object("apps/v1", "Deployment", "p", name, { spec: running }));
  }
  for (const kind of ["DaemonSet", "ReplicaSet", "StatefulSet"])
    await tryOut(kind, object("apps/v1", kind, "p", "strict", { spec: running }));
  await tryOut(
    "ReplicationController",
    object("v1", "ReplicationController", "p", "strict", { spec: { template: running.template } }),
  );
  await tryOut("PodTemplate", object("v1", "PodTemplate", "p", "strict", { template }));
  await tryOut("Job", object("batch/v1", "Job", "p", "strict", { spec: { template } }));
  await tryOut(
    "CronJob",
    object("batch/v1", "CronJob", "p", "strict", {
      spec: { schedule: "* * * * *", jobTemplate: { spec: { template } } },
    }),
  );
  for (const user of ["alice", "bob"]) await tryOut(`as ${user}`, pod("strict", "p", privileged), t.as(user));
  for (const runtimeClassName of ["sandbox", "other"])
    await tryOut(`in ${runtimeClassName}`, pod("strict", "p", { ...privileged, runtimeClassName }));

  for (const labels of [
    { enforce: "strict" },
    { enforce: "" },
    { warn: "Baseline" },
    { "audit-version": "1.30" },
    { "enforce-version": "v1.030" },
    { "warn-version": "v2.0" },
    { "enforce-version": "latest" },
    { other: "x" },
  ])
    await tryOut(`the labels ${JSON.stringify(labels)}`, namespace("new", labels));
  const relabel = (title, name, labels) =>
    t.see(title, t.admin.patch(`/api/v1/namespaces/${name}`, { metadata: { labels: labelled(labels) } }), warned);
  await relabel("a bad label later", "open", { enforce: "none" });
  await t.create(
    pod("open", "a", privileged),
    pod("open", "b", privileged),
    pod("open", "plain", { containers: [container()] }),
  );
  await relabel("tightened over pods", "open", { enforce: "baseline" });
  await relabel("the same level again", "open", { enforce: "baseline", audit: "baseline" });
  await relabel("an exempt namespace", "exempt", { "enforce-version": "v1.30" });
  await t.settle();

  const pods = "/api/v1/namespaces/open/pods";
  await t.see("a label on a violating pod", t.admin.patch(`${pods}/a`, { metadata: { labels: { a: "b" } } }));
  await t.see("its status", t.admin.patch(`${pods}/a/status`, { status: { message: "m" } }));
  await t.see("its image", strategic(`${pods}/a`, { spec: { containers: [container({ image: "new" })] } }));
  await t.see(
    "another pod's image",
    strategic(`${pods}/plain`, { spec: { containers: [container({ image: "new" })] } }),
  );
  const debug = (name, securityContext) =>
    strategic(`${pods}/${name}/ephemeralcontainers`, {
      spec: { ephemeralContainers: [{ name: "debug", image: "app", securityContext }] },
    });
  await t.see("a privileged ephemeral container", debug("plain", { privileged: true }));
  await t.see("a plain one", debug("plain"));
  await t.see("a plain one in a violating pod", debug("a"));
  await t.see("deleting a violating pod", t.admin.delete(`${pods}/a`));
}
