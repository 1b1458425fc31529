// The attributes that each request turns into, as a webhook authorizer (v1beta1, the default version) receives them.
import { accessReview, SAR } from "../lib/objects.mjs";

const NS = "/api/v1/namespaces/shop";
const REQUESTS = {
  GET: [
    `${NS}/pods`,
    `${NS}/pods/web`,
    `${NS}/pods/web/log`,
    `${NS}/pods/web/proxy/a/b`,
    "/api/v1/pods",
    "/api/v1/nodes/n/status",
    "/apis/example.com/v7/namespaces/shop/widgets/w/scale",
    "/api/v1/namespaces",
    NS,
    `${NS}/status`,
    `${NS}/finalize`,
    `${NS}/status/x`,
    `${NS}/namespaces/lab`,
    "/apis/apps/v1/namespaces/shop",
    `${NS}/pods?watch=1`,
    `${NS}/pods?watch=FALSE`,
    `${NS}/pods?watch=0&watch=1`,
    `${NS}/pods/web?watch=1`,
    "/api/v1/watch/pods",
    "/api/v1/watch/namespaces/shop/pods/web",
    "/api/v1/watch/namespaces/shop",
    "/api/v1/watch/pods?fieldSelector=metadata.name=web",
    "/api/v1/proxy/nodes/n/stats",
    "/api/v1/watch",
    ...[
      "metadata.name=web",
      "metadata.name=a/b",
      "metadata.name=..",
      "metadata.name=",
      "spec.nodeName=n,metadata.name!=web",
      "nonsense",
    ].map((selector) => `${NS}/pods?fieldSelector=${selector}`),
    ...["a=b,c!=d", "a+in+(c,b),!d,e", "a>1", "%26%26"].map((selector) => `${NS}/pods?labelSelector=${selector}`),
    `${NS}/pods?fieldSelector=metadata.name=web&limit=many`,
    `${NS}/pods/web?labelSelector=a=b`,
    "/api/v1/namespaces?fieldSelector=metadata.name=shop",
    `${NS}/pods/`,
    `${NS}/pods//log`,
    `${NS}//pods`,
    `/${NS}/pods`,
    "/api//v1/pods",
    `${NS}/pods/a%2Fb`,
    `${NS}/pods/a%20b`,
    `${NS}/%70ods`,
    `${NS}/pods/../secrets`,
    `${NS}/Pods`,
    "/",
    "/api",
    "/api/v1",
    "/api/v1/",
    "/apis/apps",
    "/apis/apps/v1",
    "/API/v1/pods",
    "/healthz/etcd?verbose",
    "/a%2Fb//c/",
  ],
  HEAD: [`${NS}/pods`, `${NS}/pods/web`, "/healthz"],
  POST: [`${NS}/pods`, `${NS}/pods/web/eviction`, "/api/v1/namespaces", "/api/v1/watch/pods", "/healthz"],
  PUT: [`${NS}/pods/web`, `${NS}/pods`, "/healthz"],
  PATCH: [`${NS}/pods/web/status`, "/healthz"],
  DELETE: [
    `${NS}/pods/web`,
    `${NS}/pods`,
    `${NS}/pods?fieldSelector=metadata.name=web&labelSelector=a=b`,
    NS,
    "/healthz",
  ],
  OPTIONS: [`${NS}/pods`, "/healthz"],
};

export async function prepare(space) {
  const mock = await space.mock(({ apiVersion, kind, spec }) => ({
    apiVersion,
    kind,
    status: { allowed: spec.resourceAttributes?.verb === "impersonate" },
  }));
  const flags = {
    "authorization-mode": "Webhook",
    "authorization-webhook-config-file": space.kubeconfig(mock.url),
    "authorization-webhook-cache-authorized-ttl": "0s",
    "authorization-webhook-cache-unauthorized-ttl": "0s",
  };
  return { flags, mock };
}

export default async function (t, { mock }) {
  const sent = async (pending) => {
    await pending;
    return mock.calls.splice(0);
  };
  const attributes = ({ spec }) => spec.resourceAttributes ?? spec.nonResourceAttributes;
  for (const [method, paths] of Object.entries(REQUESTS)) {
    for (const path of paths) {
      const { code } = await t.as("carol").send(method, path);
      await t.see(`${method} ${path}`, { code, asked: mock.calls.splice(0).map(attributes) });
    }
  }

  const whole = (calls) => calls.map(({ apiVersion, kind, spec }) => ({ apiVersion, kind, spec }));
  await t.see("the whole review for a user", whole(await sent(t.as("bob").get("/version"))));
  await t.see("the whole review for anonymous", whole(await sent(t.anonymous.get("/version"))));
  const impersonating = {
    "impersonate-user": "system:serviceaccount:shop:ci",
    "impersonate-group": "g",
    "impersonate-uid": "id",
    "impersonate-extra-a%2fb": "v",
  };
  await t.see("the reviews for impersonation", whole(await sent(t.as("carol").with(impersonating).get("/version"))));
  for (const [label, resourceAttributes] of Object.entries({
    "no version": { verb: "get", resource: "pods" },
    "raw selectors": {
      verb: "list",
      version: "v1",
      resource: "pods",
      fieldSelector: { rawSelector: "a=b" },
      labelSelector: { rawSelector: "c notin (d)" },
    },
    "unusable requirements": {
      verb: "list",
      version: "v1",
      resource: "pods",
      fieldSelector: {
        requirements: [
          { key: "a", operator: "Exists" },
          { key: "b", operator: "In", values: ["1", "2"] },
          { key: "c", operator: "NotIn", values: ["1"] },
        ],
      },
    },
  }))
    await t.see(
      `an access review with ${label}`,
      (await sent(t.admin.post(SAR, accessReview({ user: "dan", resourceAttributes })))).map(attributes),
    );
}
