// A node gets tokens only for the pods that it runs, and only for the audiences that those pods ask for.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction/admission.go.

import type { Awaitable } from "../../../base/async.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import { notFound } from "../../../model/status.ts";
import type { TokenRequest } from "../../../model/types/authentication.ts";
import { PODS, type Pod } from "../../../model/types/pod.ts";
import { newForbidden } from "../../plugin.ts";
import { findPodAudiences } from "./audiences.ts";
import { type NodeWrite, sentObject } from "./write.ts";

export const AUDIENCE_VERB = "request-serviceaccounts-token-audience";

export function admitTokenRequest(write: NodeWrite): Awaitable<void> {
  const { request, objects } = write;
  if (request.operation !== "CREATE" || request.subresource !== "token") return;
  const tokenRequest = sentObject<TokenRequest>(request);
  const pod = requireBoundPod(write, tokenRequest);
  const [audience = "", ...others] = tokenRequest.spec?.audiences ?? [];
  if (others.length > 0) throw newForbidden(request, "a node may ask for at most one audience");
  const { audiences, missing } = findPodAudiences(pod, objects);
  if (audiences.has(audience)) return;
  if (missing.length > 0)
    throw newForbidden(request, `${describeUnrequestedAudience(audience)}; missing: ${missing.join(", ")}`);
  return admitGrantedAudience(write, audience);
}

function requireBoundPod({ node, request, objects }: NodeWrite, { spec }: TokenRequest): Pod {
  const { apiVersion, kind, name, uid } = spec?.boundObjectRef ?? {};
  if (apiVersion !== "v1" || kind !== "Pod" || !name || !uid)
    throw newForbidden(request, "a node's token must be bound to a v1 Pod, by name and uid");
  const pod = objects.get(PODS, request.namespace, name);
  if (!pod) throw notFound(PODS, name);
  if (pod.metadata.uid !== uid)
    throw newForbidden(request, `the uid in boundObjectRef is not that of the pod "${name}"`);
  if (pod.spec?.nodeName !== node) throw newForbidden(request, `the pod "${name}" is not bound to node "${node}"`);
  return pod;
}

async function admitGrantedAudience({ request, authorizer }: NodeWrite, audience: string): Promise<void> {
  const { user, namespace, name } = request;
  const action = resourceAttributesFor(AUDIENCE_VERB, audience, { version: "v1", namespace, name });
  const { decision } = await authorizer.authorize({ user, action });
  if (decision !== "allow")
    throw newForbidden(
      request,
      `${describeUnrequestedAudience(audience)}, and the node is not granted ${AUDIENCE_VERB} on it`,
    );
}

function describeUnrequestedAudience(audience: string): string {
  const described = audience === "" ? "the default audience" : `the audience ${JSON.stringify(audience)}`;
  return `no volume of the pod asks for ${described}`;
}
