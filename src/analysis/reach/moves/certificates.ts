// Moves that get a client certificate from the cluster's own signers. Creating and approving a
// CertificateSigningRequest are two requests, so two identities may share the work.

import { firstOf } from "../../../base/collections.ts";
import {
  CERTIFICATES_GROUP,
  CLIENT_SIGNER,
  KUBELET_CLIENT_SIGNER,
  SIGNING_REQUESTS,
} from "../../../model/types/certificates.ts";
import { MASTERS, NODES_GROUP } from "../../../model/users.ts";
import type { Subject } from "../../shared/subjects.ts";
import type { Check, HeldIdentity, HeldPermissions } from "../held-permissions.ts";
import {
  check,
  identityGain,
  isNotNode,
  type Move,
  mayCreate,
  READ_VERBS,
  type SearchState,
  UPDATE_VERBS,
} from "../move.ts";
import type { Need } from "../steps.ts";

const CSR = { resource: SIGNING_REQUESTS, namespace: "" };

export function* obtainCertificates({ cluster, permissions }: SearchState): Iterable<Move> {
  const forAnybody = mayCreateAndApprove(permissions, CLIENT_SIGNER);
  // Before 1.31, NodeRestriction lets a node ask for another node's certificate.
  const by = cluster.model.hasFeature("KubeletCSRNameRestriction") ? isNotNode : undefined;
  const forNodes =
    forAnybody ?? mayCreateAndApprove(permissions, KUBELET_CLIENT_SIGNER, by) ?? mayGetAutoApproval(permissions, by);
  if (!forNodes) return;
  const nodes = cluster.nodes.map((name): Subject => ({ kind: "Node", name }));
  const subjects = forAnybody ? [...cluster.subjects.values()].filter((subject) => !isMasters(subject)) : [];
  for (const subject of [...subjects, ...nodes, { kind: "Group", name: NODES_GROUP } as const])
    yield { kind: "certificate", needs: forNodes, gain: identityGain(subject) };
}

/**
 * Checks whether a request can be created and approved. No read permission is needed: the response to a second approval
 * has the certificate.
 */
function mayCreateAndApprove(
  permissions: HeldPermissions,
  signer: string,
  by?: (identity: HeldIdentity) => boolean,
): Need[] | undefined {
  const approval = check(UPDATE_VERBS, `${SIGNING_REQUESTS}/approval`, "");
  return firstOf(permissions.names(approval), (name) => {
    const request = mayCreate(permissions, { ...CSR, name, by });
    const approving = firstOf([signer, "kubernetes.io/*"], (signerName) =>
      permissions.may([{ ...approval, name }, check(["approve"], `signers.${CERTIFICATES_GROUP}`, "", signerName)]),
    );
    return request && approving && [...request, ...approving];
  });
}

/** The approving controller accepts a request for any node's name if its sender may create `nodeclient`. */
function mayGetAutoApproval(
  permissions: HeldPermissions,
  by?: (identity: HeldIdentity) => boolean,
): Need[] | undefined {
  const also = (): Check[] => [check(["create"], `${SIGNING_REQUESTS}/nodeclient`, "", "")];
  const reading = check([...READ_VERBS, ...UPDATE_VERBS], SIGNING_REQUESTS, "");
  return firstOf(permissions.names(reading), (name) => {
    const request = mayCreate(permissions, { ...CSR, name, also, by });
    const read = permissions.may([{ ...reading, name }]);
    return request && read && [...request, ...read];
  });
}

function isMasters({ kind, name }: Subject): boolean {
  return kind === "Group" && name === MASTERS;
}
