// Short builders for the objects that most scenarios need.
const RBAC = "rbac.authorization.k8s.io";

export const object = (apiVersion, kind, name, namespace, rest = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, namespace, ...rest.metadata },
});
export const namespace = (name) => object("v1", "Namespace", name);
export const node = (name, rest) => object("v1", "Node", name, undefined, rest);
export const secret = (ns, name, rest) => object("v1", "Secret", name, ns, rest);
export const configMap = (ns, name, rest) => object("v1", "ConfigMap", name, ns, rest);
export const serviceAccount = (ns, name, rest) => object("v1", "ServiceAccount", name, ns, rest);
export const pod = (ns, name, spec = {}, metadata = {}) =>
  object("v1", "Pod", name, ns, { metadata, spec: { containers: [{ name: "app", image: "app" }], ...spec } });

/** A Role, or a ClusterRole where ns is null. */
export const role = (ns, name, rules, rest) =>
  object(`${RBAC}/v1`, ns ? "Role" : "ClusterRole", name, ns ?? undefined, { rules, ...rest });

/** A RoleBinding, or a ClusterRoleBinding where ns is null, to a role object. */
export const binding = (ns, name, to, subjects) =>
  object(`${RBAC}/v1`, ns ? "RoleBinding" : "ClusterRoleBinding", name, ns ?? undefined, {
    roleRef: { apiGroup: RBAC, kind: to.kind, name: to.metadata.name },
    subjects,
  });

export const SAR = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
export const accessReview = (spec) => ({ apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec });
export const TOKEN_REVIEW = "/apis/authentication.k8s.io/v1/tokenreviews";
export const tokenReview = (token, audiences) => ({
  apiVersion: "authentication.k8s.io/v1",
  kind: "TokenReview",
  spec: { token, audiences },
});
export const tokenRequest = (spec = {}) => ({ apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec });

/** What is compared of an access review: never the wording of its reason. */
export const verdict = ({ status }) => (status.allowed ? "allowed" : status.denied ? "denied" : "no opinion");
export const claims = (jwt) => JSON.parse(Buffer.from(jwt.split(".")[1], "base64url"));

/** A seeded generator: next() in [0, 1), one(list) and some(list, most). */
export function random(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const one = (list) => list[Math.floor(next() * list.length)];
  const some = (list, most) => [...new Set(Array.from({ length: 1 + Math.floor(next() * most) }, () => one(list)))];
  return { next, one, some };
}
