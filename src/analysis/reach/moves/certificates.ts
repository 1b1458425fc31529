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
import type { Check, HeldIdentity } from "../held-permissions.ts";
import { check, identityGain, isNotNode, type Move, READ_VERBS, type SearchState, UPDATE_VERBS } from "../move.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import type { Need } from "../steps.ts";
import { attemptCreate } from "./writes.ts";

const CSR = { resource: SIGNING_REQUESTS, namespace: "" };

export function* obtainCertificates(state: SearchState): Iterable<Move> {
  const { cluster } = state;
  const forAnybody = mayCreateAndApprove(state, CLIENT_SIGNER);
  // Before 1.31, NodeRestriction lets a node ask for another node's certificate.
  const by = cluster.model.hasFeature("KubeletCSRNameRestriction") ? isNotNode : undefined;
  const forNodes = forAnybody ?? mayCreateAndApprove(state, KUBELET_CLIENT_SIGNER, by) ?? mayGetAutoApproval(state, by);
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
  state: SearchState,
  signer: string,
  by?: (identity: HeldIdentity) => boolean,
): Need[] | undefined {
  const { permissions } = state;
  const resource = `${SIGNING_REQUESTS}/approval`;
  const object = { spec: { signerName: signer } } as Write["object"];
  return firstOf(permissions.names(check(UPDATE_VERBS, resource, "")), (name) => {
    const approving = attempt(state, {
      kind: "certificate",
      authorize: (eligible) =>
        firstOf([signer, "kubernetes.io/*"], (signerName) => {
          const approve = check(["approve"], `signers.${CERTIFICATES_GROUP}`, "", signerName);
          return permissions.may([check(UPDATE_VERBS, resource, "", name), approve], eligible);
        }),
      variations: () => [[{ operation: "UPDATE", resource, namespace: "", name, object }]],
    });
    const request = approving && attemptCreate(state, "certificate", { ...CSR, name, by, fields: object });
    return request && approving && [...request, ...approving];
  });
}

/** The approving controller accepts a request for any node's name if its sender may create `nodeclient`. */
function mayGetAutoApproval(state: SearchState, by?: (identity: HeldIdentity) => boolean): Need[] | undefined {
  const { permissions } = state;
  const fields = { spec: { signerName: KUBELET_CLIENT_SIGNER } };
  const also = (): Check[] => [check(["create"], `${SIGNING_REQUESTS}/nodeclient`, "", "")];
  const reading = check([...READ_VERBS, ...UPDATE_VERBS, "delete"], SIGNING_REQUESTS, "");
  return firstOf(permissions.names(reading), (name) => {
    const read = permissions.may([{ ...reading, name }]);
    const request = read && attemptCreate(state, "certificate", { ...CSR, name, also, by, fields });
    return request && read && [...request, ...read];
  });
}

function isMasters({ kind, name }: Subject): boolean {
  return kind === "Group" && name === MASTERS;
}
