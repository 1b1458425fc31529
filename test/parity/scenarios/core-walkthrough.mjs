// The main job from end to end: a node reaches what its own pod needs, and nothing else.
import {
  accessReview,
  binding,
  claims,
  namespace,
  node,
  pod,
  role,
  SAR,
  secret,
  serviceAccount,
  TOKEN_REVIEW,
  tokenRequest,
  tokenReview,
  verdict,
} from "../lib/objects.mjs";

export default async function (t) {
  const [nodeA, nodeB] = [t.as("node-a"), t.as("node-b")];
  const password = secret("shop", "password");
  const web = pod("shop", "web", {
    nodeName: "node-a",
    serviceAccountName: "web",
    volumes: [{ name: "p", secret: { secretName: "password" } }],
  });
  const reader = role("shop", "reader", [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  await t.create(namespace("shop"), node("node-a"), node("node-b"), password, serviceAccount("shop", "web"), reader);
  await t.create(binding("shop", "reader", reader, [{ kind: "ServiceAccount", name: "web" }]));

  await t.see("no credentials", t.anonymous.get(t.path(password)));
  await t.see("unknown token", t.bearer("nonsense").get(t.path(password)));
  await t.see("node reads the secret before the pod exists", nodeA.get(t.path(password)));
  const {
    metadata: { uid },
  } = await t.create(web);
  await t.see("node reads the secret of its pod", nodeA.get(t.path(password)));
  await t.see("other node reads it", nodeB.get(t.path(password)));
  await t.see("node deletes itself", nodeA.delete("/api/v1/nodes/node-a"));

  const url = "/api/v1/namespaces/shop/serviceaccounts/web/token";
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: "web", uid };
  await t.see("node asks for an unbound token", nodeA.post(url, tokenRequest()));
  await t.see("other node asks for the bound token", nodeB.post(url, tokenRequest({ boundObjectRef })));
  const issued = await t.see(
    "node asks for the bound token",
    nodeA.post(url, tokenRequest({ boundObjectRef })),
    (body) => claims(body.status.token).sub,
  );
  const { token } = issued.body.status;

  const who = ({ status }) => ({
    authenticated: status.authenticated === true,
    user: status.user?.username,
    audiences: status.audiences,
  });
  await t.see("review of the token", t.admin.post(TOKEN_REVIEW, tokenReview(token)), who);
  await t.see("review for another audience", t.admin.post(TOKEN_REVIEW, tokenReview(token, ["vault"])), who);
  await t.see("token lists what its role grants", t.bearer(token).get("/api/v1/namespaces/shop/configmaps"));
  await t.see("token reads a secret", t.bearer(token).get(t.path(password)));
  const resourceAttributes = { namespace: "shop", verb: "list", resource: "configmaps" };
  await t.see(
    "access review",
    t.admin.post(SAR, accessReview({ user: "system:serviceaccount:shop:web", resourceAttributes })),
    verdict,
  );
  await t.see(
    "kubectl auth can-i",
    t.kubectl(["auth", "can-i", "list", "configmaps", "-n", "shop"], { token }).then((run) => run.stdout),
  );

  const eviction = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name: "web", namespace: "shop" },
    deleteOptions: { gracePeriodSeconds: 0 },
  };
  await t.see("other node evicts the pod", nodeB.post(`${t.path(web)}/eviction`, eviction));
  await t.see("node evicts its pod", nodeA.post(`${t.path(web)}/eviction`, eviction));
  await t.settle(11_000); // upstream remembers a good token for ten seconds
  await t.see("node reads the secret after the pod is gone", nodeA.get(t.path(password)));
  await t.see("review after the pod is gone", t.admin.post(TOKEN_REVIEW, tokenReview(token)), who);
}
