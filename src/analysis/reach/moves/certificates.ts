// Client certificates from the cluster's own signers. Asking and approving are two requests, so two may share them.

import { firstOf } from "../../../base/collections.ts";
import {
  CERTIFICATES_GROUP,
  CLIENT_SIGNER,
  KUBELET_CLIENT_SIGNER,
  SIGNING_REQUESTS,
} from "../../../model/types/certificates.ts";
import { MASTERS, NODES_GROUP } from "../../../model/users.ts";
import type { Subject } from "../../shared/subjects.ts";
import type { Actor, Ask, HeldPermissions } from "../held-permissions.ts";
import { ask, CHANGE, identity, isNoNode, type Move, mayCreate, type Position, READ } from "../move.ts";
import type { Need } from "../steps.ts";

const REQUEST = { resource: SIGNING_REQUESTS, namespace: "" };

export function* obtainCertificates({ targets, powers }: Position): Iterable<Move> {
  const forAnybody = approved(powers, CLIENT_SIGNER);
  const forNodes = forAnybody ?? approved(powers, KUBELET_CLIENT_SIGNER, isNoNode) ?? approvedAutomatically(powers);
  if (!forNodes) return;
  const nodes = targets.nodes.map((name): Subject => ({ kind: "Node", name }));
  const holders = forAnybody ? [...targets.holders.values()].filter((holder) => !isMasters(holder)) : [];
  for (const holder of [...holders, ...nodes, { kind: "Group", name: NODES_GROUP } as const])
    yield { kind: "certificate", needs: forNodes, gain: identity(holder) };
}

/** No right to read is needed: the answer to a second approval has the certificate. */
function approved(powers: HeldPermissions, signer: string, by?: (actor: Actor) => boolean): Need[] | undefined {
  const approval = ask(CHANGE, `${SIGNING_REQUESTS}/approval`, "");
  return firstOf(powers.names(approval), (name) => {
    const request = mayCreate(powers, { ...REQUEST, name, by });
    const approving = firstOf([signer, "kubernetes.io/*"], (signerName) =>
      powers.may([{ ...approval, name }, ask(["approve"], `signers.${CERTIFICATES_GROUP}`, "", signerName)]),
    );
    return request && approving && [...request, ...approving];
  });
}

/** The approver passes a request for any node's name if its sender may create `nodeclient`. */
function approvedAutomatically(powers: HeldPermissions): Need[] | undefined {
  const also = (): Ask[] => [ask(["create"], `${SIGNING_REQUESTS}/nodeclient`, "", "")];
  const reading = ask([...READ, ...CHANGE], SIGNING_REQUESTS, "");
  return firstOf(powers.names(reading), (name) => {
    const request = mayCreate(powers, { ...REQUEST, name, also, by: isNoNode });
    const read = powers.may([{ ...reading, name }]);
    return request && read && [...request, ...read];
  });
}

function isMasters({ kind, name }: Subject): boolean {
  return kind === "Group" && name === MASTERS;
}
