// Authenticates bootstrap tokens against their Secrets in kube-system.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authenticator/token/bootstrap/bootstrap.go.
import { hash, timingSafeEqual } from "node:crypto";
import type { Clock } from "../base/clock.ts";
import { SECRETS } from "../model/types/core.ts";
import { tagOf } from "../pki/issuance.ts";
import type { ObjectReader } from "../store/cluster.ts";
import {
  BOOTSTRAP_NAMESPACE,
  BOOTSTRAP_PREFIX,
  BOOTSTRAP_USER_PREFIX,
  usableToken,
} from "../tokens/bootstrap-secret.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "./authenticator.ts";

const TOKEN = /^([a-z0-9]{6})\.([a-z0-9]{16})$/;
const BOOTSTRAPPERS = "system:bootstrappers";
const EXTRA_GROUP = /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/;
const BAD_GROUP: Authentication = {
  outcome: "failed",
  reason: `auth-extra-groups in the bootstrap token's Secret may hold only groups of the form ${BOOTSTRAPPERS}:NAME`,
};

/** The Secret is read at each use. These tokens have the API audiences and no others. */
export function bootstrapTokenAuthenticator(
  objects: ObjectReader,
  apiAudiences: readonly string[],
  clock: Clock,
): TokenAuthenticator {
  return {
    authenticateToken(text: string, wanted: readonly string[]): Authentication {
      const [, id, secret = ""] = TOKEN.exec(text) ?? [];
      const stored = id && objects.get(SECRETS, BOOTSTRAP_NAMESPACE, BOOTSTRAP_PREFIX + id);
      const token = stored && usableToken(stored, "authentication", clock.now());
      const audiences = wanted.filter((audience) => apiAudiences.includes(audience));
      if (!token || !constantTimeEqual(token.secret, secret) || audiences.length === 0) return PASSED;
      const extra = token.extraGroups === "" ? [] : token.extraGroups.split(",");
      if (!extra.every((group) => EXTRA_GROUP.test(group))) return BAD_GROUP;
      const groups = [...new Set([BOOTSTRAPPERS, ...extra])].sort();
      const user = { username: BOOTSTRAP_USER_PREFIX + id, groups };
      return { outcome: "accepted", user, audiences, issuance: { bootstrapToken: tagOf(text) } };
    },
  };
}

function constantTimeEqual(a: string, b: string): boolean {
  return timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));
}
