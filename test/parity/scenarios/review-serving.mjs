// The review resources are only created, never stored, and discovery says so.
import { question, RBAC } from "./support/access.mjs";

const [AUTHN, AUTHZ] = ["authentication.k8s.io/v1", "authorization.k8s.io/v1"];
const pods = question("get pods in default");
const REVIEWS = [
  [AUTHN, "TokenReview", { token: "alice-token" }],
  [AUTHN, "SelfSubjectReview"],
  [AUTHZ, "SubjectAccessReview", { user: "alice", ...pods }],
  [AUTHZ, "LocalSubjectAccessReview", { user: "alice", ...pods }],
  [AUTHZ, "SelfSubjectAccessReview", pods],
  [AUTHZ, "SelfSubjectRulesReview", { namespace: "default" }],
];

export default async function (t) {
  for (const [apiVersion, kind, spec] of REVIEWS) {
    const url = `/apis/${apiVersion}/${kind.startsWith("Local") ? "namespaces/default/" : ""}${kind.toLowerCase()}s`;
    const body = { apiVersion, kind, spec };
    const stored = ({ metadata }) => ["name", "uid", "resourceVersion"].filter((field) => field in metadata);
    for (const attempt of ["first", "second"])
      await t.see(`${kind}: ${attempt} create`, t.admin.post(url, body), stored);
    await t.see(`${kind}: list`, t.admin.get(url));
    await t.see(`${kind}: watch`, t.admin.get(`${url}?watch=true`));
    await t.see(`${kind}: delete all`, t.admin.delete(url));
    await t.see(`${kind}: get by name`, t.admin.get(`${url}/a`));
    await t.see(`${kind}: put by name`, t.admin.put(`${url}/a`, body));
    await t.see(`${kind}: list without permission`, t.as("carol").get(url));
    await t.see(
      `${kind}: v1beta1`,
      t.admin.post(url.replace("/v1/", "/v1beta1/"), { ...body, apiVersion: `${apiVersion}beta1` }),
    );
  }
  await t.see(
    "local review without a namespace",
    t.admin.post(`/apis/${AUTHZ}/localsubjectaccessreviews`, { spec: { user: "alice", ...pods } }),
  );
  await t.see(
    "cluster review under a namespace",
    t.admin.post(`/apis/${AUTHZ}/namespaces/default/subjectaccessreviews`, { spec: { user: "alice", ...pods } }),
  );

  for (const groupVersion of [AUTHN, AUTHZ, `${RBAC}/v1`]) {
    const { resources } = await t.must(t.as("carol").get(`/apis/${groupVersion}`));
    await t.see(`resources of ${groupVersion}`, resources.map(({ name }) => name).sort());
    for (const { storageVersionHash, verbs, ...rest } of resources)
      await t.see(`discovery of ${rest.name}`, {
        ...rest,
        verbs: verbs.toSorted(),
        hashed: Boolean(storageVersionHash),
      });
  }
}
