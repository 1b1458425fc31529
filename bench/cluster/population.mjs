// The objects of a cluster of some size, and requests about them with their right answers.
import * as make from "../../test/parity/lib/objects.mjs";
import { range } from "../lists.mjs";

const NAMESPACES = 100;
const PODS_PER_NODE = 30;
const DIFFERENT_REVIEWS = 2000;
const READER = make.role(null, "reader", [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }]);

export const namespaceOf = (i) => `ns-${i % NAMESPACES}`;
export const ownSecret = (i) => make.secret(namespaceOf(i), `own-${i}`, { data: { key: btoa(`value-${i}`) } });
export const tokenReviewOf = (token) => ({
  path: make.TOKEN_REVIEW,
  body: make.tokenReview(token),
  right: ({ status }) => status.authenticated,
});

function accessReviewOf(spec, allowed) {
  return { path: make.SAR, body: make.accessReview(spec), right: ({ status }) => status.allowed === allowed };
}

export class Population {
  constructor({ pods, bindings, tokens }) {
    Object.assign(this, { pods, bindings, tokens, nodes: Math.max(2, Math.ceil(pods / PODS_PER_NODE)) });
  }

  nodeOf = (i) => `node-${i % this.nodes}`;
  podsOn = (node) => range(Math.ceil((this.pods - node) / this.nodes), (i) => node + i * this.nodes);

  /** What pods need, in batches that each depend on the one before. */
  groundwork() {
    const namespaces = range(NAMESPACES, namespaceOf);
    return [
      [READER, ...namespaces.map((name) => make.namespace(name))],
      namespaces.flatMap((name) => [make.serviceAccount(name, "app"), make.secret(name, "shared")]),
      range(this.nodes, (i) => make.node(this.nodeOf(i))),
    ];
  }

  pod(i) {
    const env = range(8, (e) => ({ name: `SETTING_${e}`, value: `value-${i}-${e}` }));
    const spec = {
      nodeName: this.nodeOf(i),
      serviceAccountName: "app",
      containers: [{ name: "app", image: "registry.example/shop/app:1.2.3", env }],
      volumes: [
        { name: "own", secret: { secretName: `own-${i}` } },
        { name: "shared", secret: { secretName: "shared" } },
      ],
    };
    return make.pod(namespaceOf(i), `pod-${i}`, spec, { labels: { app: `app-${i % 500}` } });
  }

  binding = (i) => make.binding(null, `b-${i}`, READER, [{ kind: "User", name: `user-${i}` }]);

  userReview(i, verb, allowed) {
    const resourceAttributes = { namespace: namespaceOf(i), verb, resource: "configmaps", name: `c-${i}` };
    return accessReviewOf({ user: `user-${i}`, groups: ["system:authenticated"], resourceAttributes }, allowed);
  }

  /** Every other one is allowed once the bindings exist. */
  userReviews({ bound }) {
    const review = (i) => this.userReview((i * 7) % this.bindings, i % 2 ? "delete" : "get", bound && i % 2 === 0);
    return range(DIFFERENT_REVIEWS, review);
  }

  /** Whether the pod's own node, or else the next one, may read its Secret. */
  nodeReview(pod, allowed) {
    const user = `system:node:${this.nodeOf(allowed ? pod : pod + 1)}`;
    const resourceAttributes = { namespace: namespaceOf(pod), verb: "get", resource: "secrets", name: `own-${pod}` };
    return accessReviewOf({ user, groups: ["system:nodes", "system:authenticated"], resourceAttributes }, allowed);
  }

  nodeReviews = () => range(DIFFERENT_REVIEWS, (i) => this.nodeReview(this.#spread(i), i % 2 === 0));

  /** These never reach RBAC, so their cost is the same with the bindings as without. */
  allowedReviews = () => range(DIFFERENT_REVIEWS, (i) => this.nodeReview(this.#spread(i), true));

  tokenRequest = (pod) => ({
    path: `/api/v1/namespaces/${namespaceOf(pod)}/serviceaccounts/app/token`,
    body: make.tokenRequest({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name: `pod-${pod}` } }),
    right: ({ status }) => make.claims(status.token)["kubernetes.io"].pod.name === `pod-${pod}`,
  });

  tokenRequests = (count = this.tokens) => range(count, (i) => this.tokenRequest(this.#spread(i)));

  /** A prime step, so that the requests are about pods from all over the cluster. */
  #spread = (i) => (i * 7919) % this.pods;
}
