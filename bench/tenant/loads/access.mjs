import { range } from "../../lists.mjs";
import { create, NAMESPACE, pathOf, post, update } from "../requests.mjs";
import { binding, keys, readPods, role, SHAPES, serviceAccount, user } from "../shapes.mjs";
import { atOnce, sending, storing } from "./steps.mjs";

const REVIEWS = "/apis/authorization.k8s.io/v1";
const GET_PODS = { resourceAttributes: { verb: "get", resource: "pods" } };
const tokens = (spec) => post(`${pathOf(serviceAccount("default"))}/token`, { spec });

const boundManyTimes = (bindings, rules) => async (tenant) => {
  await tenant.send(create(role("big", [])));
  await storing(bindings, (name) => binding(name, [user("alice")], "big", "Role"), 8)(tenant);
  await tenant.send(update(role("big", rules())));
};
const sameRules = () => range(5000, () => readPods());

const refusedReviews = sending(400, 100, (i) => {
  const resourceAttributes = { namespace: NAMESPACE, verb: "escalate", resource: "pods", name: `n${i}` };
  return post(`${REVIEWS}/selfsubjectaccessreviews`, { spec: { resourceAttributes } });
});

/** Few bytes that stand for many single rights, each of which the tenant must hold. */
const wideRule = () => ({
  apiGroups: [""],
  resources: ["pods", "secrets", "configmaps", "services", "serviceaccounts", "persistentvolumeclaims"],
  verbs: ["get", "list", "watch", "create", "update", "patch", "delete"],
  resourceNames: range(3000, (i) => `n${i}`),
});

export const ACCESS_LOADS = {
  "role-bound-often": {
    prepare: boundManyTimes(200, sameRules),
    work: storing(1, () => binding("more", [user("carol")])),
  },
  "dense-reviews": {
    work(tenant) {
      const review = post(`${REVIEWS}/selfsubjectaccessreviews`, {
        metadata: { labels: keys(230_000) },
        spec: GET_PODS,
      });
      return atOnce(8, () => review)(tenant);
    },
  },
  "pods-name-secrets": { work: storing(20, (name) => SHAPES.pullSecrets(name, 50_000), 1) },
  "pods-at-the-limit": { work: storing(100, (name) => SHAPES.pullSecrets(name, 4990), 8) },
  "many-subjects": { work: storing(20, (name) => SHAPES.subjects(name, 9000), 4) },
  "wide-rules": { work: storing(3, (name) => role(name, [wideRule()]), 3) },
  "rules-reviews": {
    prepare: boundManyTimes(100, () => SHAPES.rules("big", 3000).rules),
    work: atOnce(4, () => post(`${REVIEWS}/selfsubjectrulesreviews`, { spec: { namespace: NAMESPACE } })),
  },
  "refusals-past-rules": {
    prepare: boundManyTimes(200, () => SHAPES.rules("big", 5000).rules),
    work: refusedReviews,
  },
  "refusals-past-roles": {
    async prepare(tenant) {
      await storing(1500, (name) => SHAPES.rules(name, 30), 8)(tenant);
      await storing(1500, (name) => binding(name, [user("alice")], name, "Role"), 8)(tenant);
    },
    work: refusedReviews,
  },
  "many-audiences": { work: atOnce(8, () => tokens({ audiences: range(100_000, (i) => `a${i}`) })) },
  "tokens-of-dense-pod": {
    prepare: storing(1, (name) => SHAPES.podContainers(name, 3000)),
    work: atOnce(100, () => tokens({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "o0" } })),
  },
  "pods-of-dense-account": {
    prepare: (tenant) => tenant.send(update(SHAPES.accountSecrets("default", 10_000))),
    work: storing(100, (name) => SHAPES.podContainers(name, 1), 100),
  },
};
