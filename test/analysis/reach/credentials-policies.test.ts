// The writes of the steps that gain credentials and rights are put to the ValidatingAdmissionPolicies.
import { expect, test } from "vitest";
import { object } from "../../parity/lib/objects.mjs";
import { ALICE, grant, RBAC, READS_PRIZE, reachOf, rule } from "../../support/reach.ts";

const VERSION = "admissionregistration.k8s.io/v1";
const CSR = "certificatesigningrequests.certificates.k8s.io";
const BINDS = [rule("create", `clusterrolebindings.${RBAC}`), rule("bind", `clusterroles.${RBAC}`)];
const APPROVES = [rule("patch", `${CSR}/approval`), rule("approve", "signers.certificates.k8s.io")];

function policy(resource, expression) {
  const resourceRules = [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [resource] }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression }] };
  return [
    object(VERSION, "ValidatingAdmissionPolicy", "p", undefined, { spec }),
    object(VERSION, "ValidatingAdmissionPolicyBinding", "p", undefined, {
      spec: { policyName: "p", validationActions: ["Deny"] },
    }),
  ];
}

test.each([
  ["read-secret", "shop", [rule("delete", "secrets")], "secrets", "request.operation != 'DELETE'"],
  ["read-secret", "shop", [rule("patch", "secrets")], "secrets", "request.operation != 'UPDATE'"],
  [
    "token-request",
    "shop",
    [rule("create", "serviceaccounts/token")],
    "serviceaccounts/token",
    "request.namespace != 'shop'",
  ],
  ["write-token-secret", "shop", [rule("create get", "secrets")], "secrets", "object.type == 'Opaque'"],
  ["write-bootstrap-token", "kube-system", [rule("create", "secrets")], "secrets", "object.type == 'Opaque'"],
  [
    "certificate",
    null,
    [rule("create", CSR), ...APPROVES],
    "certificatesigningrequests",
    "object.spec.signerName == 'a.example/b'",
  ],
  ["bind", null, BINDS, "clusterrolebindings", "object.roleRef.name == 'none'"],
  [
    "escalate",
    null,
    [rule("patch escalate", `clusterroles.${RBAC}`)],
    "clusterroles",
    "request.userInfo.username != 'alice'",
  ],
])(
  "%s in %s is closed by a policy that refuses its write, and by no other",
  (kind, namespace, rules, resource, expression) => {
    const rights = [
      grant(ALICE, namespace, ...rules),
      grant({ kind: "Group", name: "system:bootstrappers" }, "vault", READS_PRIZE),
    ];
    const kinds = (list) => list.map((each) => each.kind);
    const closed = reachOf([...rights, policy(resource, expression)]);
    expect(kinds(closed.steps)).not.toContain(kind);
    expect(kinds(closed.closed)).toContain(kind);
    expect(kinds(reachOf([...rights, policy(resource, "request.userInfo.username != 'bob'")]).steps)).toContain(kind);
  },
);

test("a policy against binding cluster-admin leaves the other roles", () => {
  const refusal = policy("clusterrolebindings", "object.roleRef.name != 'cluster-admin'");
  const { clusterAdmin, claims } = reachOf([grant(ALICE, null, ...BINDS), refusal]);
  expect([clusterAdmin, claims.includes("bind: the rights of ClusterRole admin in the cluster")]).toEqual([true, true]);
});
