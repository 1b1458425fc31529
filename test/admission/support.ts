import { StatusError } from "../../src/model/status.ts";

/** `target` is `resource[/subresource]`. The name and namespace default to the object's. */
export function write(operation, target, rest = {}) {
  const [resource, subresource = ""] = target.split("/");
  const { name = "", namespace = "" } = (rest.oldObject ?? rest.parent ?? rest.object)?.metadata ?? {};
  const user = { username: "alice", groups: [] };
  return { operation, resource, subresource, namespace, name, user, dryRun: false, warn() {}, annotate() {}, ...rest };
}

/** "ok", or the code of the refusal. */
export async function outcome(plugin, request, phases = ["mutate", "validate"]) {
  try {
    for (const phase of phases) await plugin[phase]?.(request);
    return "ok";
  } catch (thrown) {
    if (thrown instanceof StatusError) return thrown.code;
    throw thrown;
  }
}

export function pod(spec = {}, metadata = {}) {
  return {
    metadata: { namespace: "shop", name: "web", uid: "pod-uid", ...metadata },
    spec: { containers: [{ name: "app" }], ...spec },
  };
}

export const volume = (source) => ({ volumes: [{ name: "v", ...source }] });
export const projected = (source) => volume({ projected: { sources: [source] } });
export const MIRROR = { annotations: { "kubernetes.io/config.mirror": "" } };
export const NODE_A = { username: "system:node:a", groups: ["system:nodes"] };
