// A service mesh's control plane: a service account that reads workloads and reviews other people's tokens and access.
import {
  accessReview,
  configMap,
  namespace,
  SAR,
  serviceAccount,
  TOKEN_REVIEW,
  tokenRequest,
  tokenReview,
  verdict,
} from "../lib/objects.mjs";
import { account, grant, question } from "./support/access.mjs";

const ISTIOD = [
  "get,list,watch multicluster.x-k8s.io:serviceimports",
  "get,list,watch apps:replicasets",
  "create authentication.k8s.io:tokenreviews",
  "create authorization.k8s.io:subjectaccessreviews",
  "approve certificates.k8s.io:signers named example.com/mesh",
];
const EXTERNAL = "create,get,list,watch,update configmaps";

export default async function (t) {
  await t.create(
    namespace("istio-system"),
    namespace("shop"),
    serviceAccount("istio-system", "istiod"),
    serviceAccount("shop", "gateway"),
    serviceAccount("shop", "istiod"),
  );
  const [istiodRole, istiodBinding] = grant(null, "istiod", account("istio-system", "istiod"), ...ISTIOD);
  await t.create(istiodRole, istiodBinding, grant("shop", "sds", account("shop", "gateway"), "get,list,watch secrets"));
  const issue = async (ns, name, audiences) =>
    (await t.must(t.admin.post(`/api/v1/namespaces/${ns}/serviceaccounts/${name}/token`, tokenRequest({ audiences }))))
      .status.token;
  const [istiod, namesake] = [t.bearer(await issue("istio-system", "istiod")), t.bearer(await issue("shop", "istiod"))];
  const workload = await issue("shop", "gateway", ["istio-ca"]);

  const who = ({ status }) => ({
    authenticated: status.authenticated === true,
    user: status.user?.username,
    groups: status.user?.groups?.toSorted(),
    audiences: status.audiences,
  });
  const reviewed = await t.see(
    "reviews a workload token",
    istiod.post(TOKEN_REVIEW, tokenReview(workload, ["istio-ca"])),
    who,
  );
  await t.see("reviews it for another audience", istiod.post(TOKEN_REVIEW, tokenReview(workload, ["vault"])), who);
  await t.see("its namesake in shop reviews a token", namesake.post(TOKEN_REVIEW, tokenReview(workload, ["istio-ca"])));

  const { username, groups } = reviewed.body.status.user;
  const sds = (ns) => accessReview({ user: username, groups, ...question(`list secrets in ${ns}`) });
  await t.see("checks the gateway in its namespace", istiod.post(SAR, sds("shop")), verdict);
  await t.see("checks the gateway elsewhere", istiod.post(SAR, sds("istio-system")), verdict);
  await t.see("its namesake checks the gateway", namesake.post(SAR, sds("shop")));
  await t.see(
    "uses the local review instead",
    istiod.post("/apis/authorization.k8s.io/v1/namespaces/shop/localsubjectaccessreviews", {
      ...sds("shop"),
      kind: "LocalSubjectAccessReview",
    }),
  );
  await t.see("reads the secrets itself", istiod.get("/api/v1/namespaces/shop/secrets"));

  for (const asked of [
    "watch multicluster.x-k8s.io:serviceimports",
    "create multicluster.x-k8s.io:serviceimports in shop",
    "list apps:replicasets in shop",
    "list apps:deployments in shop",
    "approve certificates.k8s.io:signers named example.com/mesh",
    "approve certificates.k8s.io:signers named example.com/other",
    "list authentication.k8s.io:tokenreviews",
  ]) {
    const review = { ...accessReview(question(asked)), kind: "SelfSubjectAccessReview" };
    await t.see(
      `may it ${asked}`,
      istiod.post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review),
      verdict,
    );
  }

  const root = configMap("shop", "istio-ca-root-cert");
  await t.see("writes a config map", istiod.post(t.collection(root), root));
  await t.must(t.admin.put(t.path(istiodRole), grant(null, "istiod", {}, ...ISTIOD, EXTERNAL)[0]));
  await t.settle();
  await t.see("writes a config map as an external control plane", istiod.post(t.collection(root), root));
  await t.see("updates it", istiod.put(t.path(root), { ...root, data: { a: "b" } }));
  await t.see("patches it", istiod.patch(t.path(root), {}));
  await t.must(t.admin.delete(t.path(istiodBinding)));
  await t.settle();
  await t.see(
    "reviews a token after its binding is gone",
    istiod.post(TOKEN_REVIEW, tokenReview(workload, ["istio-ca"])),
  );
}
