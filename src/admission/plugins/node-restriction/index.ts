// The NodeRestriction admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction.
import type { Authorizer } from "../../../authz/authorizer.ts";
import type { Awaitable } from "../../../base/async.ts";
import { SIGNING_REQUESTS } from "../../../model/types/certificates.ts";
import { NODES, SERVICE_ACCOUNTS } from "../../../model/types/core.ts";
import { PODS } from "../../../model/types/pod.ts";
import { CSI_NODES, LEASES, PERSISTENT_VOLUME_CLAIMS, RESOURCE_SLICES } from "../../../model/types/storage.ts";
import { nodeNameOf } from "../../../model/users.ts";
import type { ObjectReader } from "../../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden } from "../../plugin.ts";
import { admitNode } from "./nodes.ts";
import { admitLease, admitOwnName, admitPvc, admitResourceSlice, admitSigningRequest } from "./other-resources.ts";
import { admitPod } from "./pods.ts";
import { admitTokenRequest } from "./tokens.ts";
import type { NodeWrite } from "./write.ts";

const ADMIT_BY_RESOURCE = new Map<string, (write: NodeWrite) => Awaitable<void>>([
  [NODES, admitNode],
  [PODS, admitPod],
  [PERSISTENT_VOLUME_CLAIMS, admitPvc],
  [SERVICE_ACCOUNTS, admitTokenRequest],
  [LEASES, admitLease],
  [CSI_NODES, admitOwnName],
  [RESOURCE_SLICES, admitResourceSlice],
  [SIGNING_REQUESTS, admitSigningRequest],
]);

/**
 * Limits a node to writing its own objects, whatever RBAC grants it. It changes nothing, but runs as `mutate` to see
 * the object as the node sent it, before a status write discards the other fields.
 */
export function nodeRestriction(deps: { objects: ObjectReader; authorizer: Authorizer }): AdmissionPlugin {
  const { objects, authorizer } = deps;
  return {
    mutate(request: AdmissionRequest): Awaitable<void> {
      const node = nodeNameOf(request.user);
      if (node === undefined) return;
      if (node === "")
        throw newForbidden(request, `the user name ${JSON.stringify(request.user.username)} names no node`);
      return ADMIT_BY_RESOURCE.get(request.resource)?.({ node, request, objects, authorizer });
    },
  };
}
