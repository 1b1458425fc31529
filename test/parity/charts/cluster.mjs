// The upstream control plane on which installs are tried, with an audit log of what installers were refused.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "../lib/context.mjs";
import { startReference } from "../lib/servers.mjs";
import { Workspace } from "../lib/workspace.mjs";

const CONTROLLERS =
  "serviceaccount,clusterrole-aggregation,namespace,deployment,replicaset,statefulset,daemonset,job,pvc-protection";

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", users: ["impersonator"] }],
};

/** Returns a scenario's context, with `kubeconfigFor(user, groups, namespace)`, `refusalsOf(user)` and `stop()`. */
export async function startCluster() {
  const space = new Workspace({ impersonator: ["impersonator", ["system:masters"]] });
  process.on("exit", () => space.remove());
  const log = space.path("audit.log");
  const server = await startReference(space, {
    flags: {
      "audit-policy-file": space.file("audit.json", AUDIT_POLICY),
      "audit-log-path": log,
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    },
    controllerFlags: { controllers: CONTROLLERS },
  });
  const cluster = new Context(space, server, true);
  let isStopped = false;
  const reporting = (async () => {
    for (; !isStopped; await sleep(150)) await startPods(cluster);
  })();
  return Object.assign(cluster, {
    kubeconfigFor(as, groups, namespace) {
      const path = space.kubeconfig(server.url, { token: "impersonator-token", as, "as-groups": groups });
      const config = JSON.parse(readFileSync(path, "utf8"));
      config.contexts[0].context.namespace = namespace;
      return space.file(basename(path), config);
    },
    refusalsOf: (user) =>
      readFileSync(log, "utf8")
        .split("\n")
        .slice(0, -1)
        .filter((line) => line.includes(`"username":"${user}"`))
        .map((line) => JSON.parse(line))
        .filter(isRefusal)
        .map(({ responseStatus }) => responseStatus.message),
    async stop() {
      isStopped = true;
      await reporting;
      await server.stop();
      space.remove();
    },
  });
}

/** Unreadable parameters give a 422, and a binding to a missing role without `bind` gives a 404. */
function isRefusal({ verb, responseStatus: { code, message } = {} }) {
  if (code === 404) return ["create", "patch"].includes(verb);
  return code === 403 || (code === 422 && message.includes("permission"));
}

/** No kubelet runs, so this reports what one would: a pod is ready, or done if it runs only once. */
async function startPods({ admin }) {
  const { body } = await admin.get("/api/v1/pods?fieldSelector=status.phase=Pending&resourceVersion=0");
  for (const { metadata, spec } of body.items ?? []) {
    const status =
      spec.restartPolicy === "Always"
        ? { phase: "Running", conditions: [{ type: "Ready", status: "True" }] }
        : { phase: "Succeeded" };
    await admin.patch(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, { status });
  }
}
