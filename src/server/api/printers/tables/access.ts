// The Table columns of credentials, roles and admission configuration.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.

import { SECOND, timestamp } from "../../../../base/clock.ts";
import type { KubeObject } from "../../../../model/objects.ts";
import { type Revocation, removalTime } from "../../../../model/types/kubevouch.ts";
import {
  AGE,
  at,
  type Cell,
  CREATED_AT,
  column,
  count,
  findCondition,
  integer,
  list,
  NAME,
  NONE,
  selectorCell,
  sizeAt,
  type Tables,
  text,
  UNSET,
  wide,
} from "../cells.ts";
import { duration } from "../duration.ts";

const BINDING = [
  NAME,
  column("Role", (binding) => `${text(binding, "roleRef.kind")}/${text(binding, "roleRef.name")}`),
  AGE,
  ...wide(
    column("Users", subjects("User")),
    column("Groups", subjects("Group")),
    column("ServiceAccounts", subjects("ServiceAccount")),
  ),
];
const WEBHOOKS = [NAME, integer("Webhooks", sizeAt("webhooks")), AGE];

export const ACCESS_TABLES: Tables = {
  "revocations.kubevouch.io": [
    NAME,
    column("Credential", (revocation) => {
      const { username } = (revocation as Revocation).spec ?? {};
      return username ? `all of ${username}` : (list(revocation, "spec.credentialIDs")[0] ?? NONE);
    }),
    column("Until", (revocation) => {
      const time = removalTime(revocation as Revocation);
      return time === undefined ? "<forever>" : timestamp(time);
    }),
    column("Reason", "spec.reason", NONE),
    AGE,
    ...wide(column("Other IDs", (revocation) => list(revocation, "spec.credentialIDs").slice(1).join(",") || NONE)),
  ],
  secrets: [NAME, column("Type", "type"), column("Data", sizeAt("data")), AGE],
  serviceaccounts: [NAME, column("Secrets", sizeAt("secrets")), AGE],
  "roles.rbac.authorization.k8s.io": [NAME, CREATED_AT],
  "clusterroles.rbac.authorization.k8s.io": [NAME, CREATED_AT],
  "rolebindings.rbac.authorization.k8s.io": BINDING,
  "clusterrolebindings.rbac.authorization.k8s.io": BINDING,
  "certificatesigningrequests.certificates.k8s.io": [
    NAME,
    AGE,
    column("SignerName", "spec.signerName", NONE),
    column("Requestor", "spec.username"),
    column("RequestedDuration", requestedDuration),
    column("Condition", signingState),
  ],
  "mutatingwebhookconfigurations.admissionregistration.k8s.io": WEBHOOKS,
  "validatingwebhookconfigurations.admissionregistration.k8s.io": WEBHOOKS,
  "validatingadmissionpolicies.admissionregistration.k8s.io": [
    NAME,
    integer("Validations", sizeAt("spec.validations")),
    column("ParamKind", paramKind),
    AGE,
  ],
  "validatingadmissionpolicybindings.admissionregistration.k8s.io": [
    NAME,
    column("PolicyName", "spec.policyName"),
    column("ParamRef", paramRef),
    AGE,
  ],
};

function subjects(kind: string): Cell {
  const nameOf = (subject: unknown): string =>
    (kind === "ServiceAccount" ? `${text(subject, "namespace")}/` : "") + text(subject, "name");
  return (binding) =>
    list(binding, "subjects")
      .filter((each) => at(each, "kind") === kind)
      .map(nameOf)
      .join(", ");
}

function requestedDuration(request: KubeObject): string {
  const seconds = count(request, "spec.expirationSeconds");
  return seconds ? duration(seconds * SECOND) : NONE;
}

function signingState(request: KubeObject): string {
  const decision = ["Denied", "Approved"].find((type) => findCondition(request, type)) ?? "Pending";
  return (
    decision +
    (findCondition(request, "Failed") ? ",Failed" : "") +
    (at(request, "status.certificate") ? ",Issued" : "")
  );
}

function paramKind(policy: KubeObject): string {
  const kind = at(policy, "spec.paramKind");
  return kind ? `${text(kind, "apiVersion")}/${text(kind, "kind")}` : UNSET;
}

function paramRef(binding: KubeObject): string {
  const reference = at(binding, "spec.paramRef");
  if (at(reference, "name")) return `${text(reference, "namespace") || "*"}/${text(reference, "name")}`;
  return at(reference, "selector") ? selectorCell(at(reference, "selector")) : UNSET;
}
