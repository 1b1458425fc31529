// Authenticates bound ServiceAccount tokens.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/jwt.go.
import { CREDENTIAL_ID, serviceAccountGroups, serviceAccountUsername, type UserInfo } from "../model/users.ts";
import type { Claims } from "../tokens/claims.ts";
import { explainRefusal } from "../tokens/refusal.ts";
import type { TokenVerifier } from "../tokens/verifier.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "./authenticator.ts";
import type { TokenUse } from "./token-use.ts";

export function serviceAccountAuthenticator(verifier: TokenVerifier, use: TokenUse): TokenAuthenticator {
  return {
    authenticateToken(token, audiences, _warn, webhookCache, annotate): Authentication {
      const result = verifier.verify(token, audiences);
      if (!result.valid)
        return result.refusal.code === "foreign"
          ? PASSED
          : { outcome: "failed", reason: explainRefusal(result.refusal) };
      const { claims } = result;
      use.bound(claims, webhookCache, annotate);
      return { outcome: "accepted", user: buildUser(claims), audiences: result.audiences, issuance: claims };
    },
  };
}

function buildUser(claims: Claims): UserInfo {
  const { namespace, account } = claims;
  const username = serviceAccountUsername(namespace, account.name);
  const extra = claims.id || claims.pod || claims.node ? buildExtra(claims) : undefined;
  return { username, uid: account.uid, groups: serviceAccountGroups(namespace), extra };
}

function buildExtra({ id, node, pod }: Claims): Record<string, string[]> {
  const extra: Record<string, string[]> = {};
  if (id) extra[CREDENTIAL_ID] = [id];
  if (node?.name) extra["authentication.kubernetes.io/node-name"] = [node.name];
  if (node?.name && node.uid) extra["authentication.kubernetes.io/node-uid"] = [node.uid];
  if (pod) extra["authentication.kubernetes.io/pod-name"] = [pod.name];
  if (pod) extra["authentication.kubernetes.io/pod-uid"] = [pod.uid];
  return extra;
}
