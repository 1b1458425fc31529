// The kinds of authentication.k8s.io. Each is a question and its answer; none is stored.
// Upstream: k8s.io/api/authentication/v1.
import type { KubeObject } from "../objects.ts";
import type { UserInfo } from "../users.ts";

export interface BoundObjectReference {
  apiVersion?: string;
  kind?: string;
  name?: string;
  uid?: string;
}

export interface TokenRequest extends KubeObject {
  spec?: { audiences?: string[]; expirationSeconds?: number | null; boundObjectRef?: BoundObjectReference | null };
  status?: { token?: string; expirationTimestamp?: string | null };
}

export interface TokenReview extends KubeObject {
  spec?: { token?: string; audiences?: string[] };
  status?: { authenticated?: boolean; user?: Partial<UserInfo>; audiences?: readonly string[]; error?: string };
}

export interface SelfSubjectReview extends KubeObject {
  status?: { userInfo?: Partial<UserInfo> };
}
