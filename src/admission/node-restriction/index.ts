import type { Authorizer } from "../../authz/authorizer.ts";
import type { Awaitable } from "../../base/async.ts";
import { SIGNING_REQUESTS } from "../../model/types/certificates.ts";
import { NODES, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CSI_NODES, LEASES, PERSISTENT_VOLUME_CLAIMS, RESOURCE_SLICES } from "../../model/types/storage.ts";
import { nodeNameOf } from "../../model/users.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import { admitClaim } from "./claims.ts";
import { admitNode } from "./nodes.ts";
import { admitLease, admitOwnName, admitResourceSlice } from "./own-objects.ts";
import { admitPod } from "./pods.ts";
import { admitSigningRequest } from "./signing-requests.ts";
import { admitTokenRequest } from "./tokens.ts";
import type { NodeWrite } from "./write.ts";

const RULES = new Map<string, (write: NodeWrite) => Awaitable<void>>([
  [NODES, admitNode],
  [PODS, admitPod],
  [PERSISTENT_VOLUME_CLAIMS, admitClaim],
  [SERVICE_ACCOUNTS, admitTokenRequest],
  [LEASES, admitLease],
  [CSI_NODES, admitOwnName],
  [RESOURCE_SLICES, admitResourceSlice],
  [SIGNING_REQUESTS, admitSigningRequest],
]);

/**
 * Confines a node's writes to what is its own, whatever RBAC grants it. It changes nothing, but runs as `mutate` to
 * see the object as the node sent it, before a status write discards the rest.
 */
export function nodeRestriction(sources: { objects: ObjectReader; authorizer: Authorizer }): AdmissionPlugin {
  const { objects, authorizer } = sources;
  return {
    mutate(request: AdmissionRequest): Awaitable<void> {
      const node = nodeNameOf(request.user);
      if (node === undefined) return;
      if (node === "") throw refusal(request, `the user name ${JSON.stringify(request.user.username)} names no node`);
      return RULES.get(request.resource)?.({ node, request, objects, authorizer });
    },
  };
}
