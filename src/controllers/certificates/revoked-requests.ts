// Closes the signing requests that a Revocation has ended, and records which nodes each bootstrap token has joined.
// Access does not wait for the first: such a request can get neither an approval nor a certificate that works.
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import {
  isRequestRevoked,
  REVOKED_REQUEST,
  subjectOfRequest,
} from "../../kinds/certificates/signing-request-issuance.ts";
import { SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { isConditionTrue, SECRETS } from "../../model/types/core.ts";
import { REVOCATIONS } from "../../model/types/kubevouch.ts";
import { NODES_GROUP, nodeNameOf } from "../../model/users.ts";
import { hasJoined, withJoinedNode } from "../../tokens/bootstrap-joins.ts";
import { BOOTSTRAP_NAMESPACE, BOOTSTRAP_PREFIX, BOOTSTRAP_USER_PREFIX } from "../../tokens/bootstrap-secret.ts";
import type { ControllerContext } from "../controllers.ts";

/** A pending request is denied, an approved one fails, and an issued one is deleted. */
export function revokedRequestCloser({ store, client, queue }: ControllerContext, revoked: RevokedUsers): void {
  const known = new Set<string>();
  const requests = queue(async (name) => {
    const request = store.get(SIGNING_REQUESTS, "", name);
    if (!request || request.metadata.deletionTimestamp || !isRequestRevoked(request, revoked)) return;
    if (request.status?.certificate) return client.delete(SIGNING_REQUESTS, request);
    if (has(request, "Denied") || has(request, "Failed")) return;
    const [type, subresource] = has(request, "Approved") ? ["Failed", "status"] : ["Denied", "approval"];
    const condition = { type, status: "True", reason: "Revoked", message: REVOKED_REQUEST };
    const status = { conditions: [...(request.status?.conditions ?? []), condition] };
    await client.update(SIGNING_REQUESTS, { ...request, status }, subresource);
  });
  store.follow(SIGNING_REQUESTS, ({ name, after }) => {
    if (after) known.add(name);
    else known.delete(name);
    if (after && !revoked.isEmpty) requests.add(name);
  });
  store.follow(REVOCATIONS, ({ after }) => {
    if (after?.spec?.username) for (const name of known) requests.add(name);
  });
}

/** The request is gone after an hour and the node can edit its Node, so the record is on the token's Secret. */
export function joinRecorder({ store, client, queue }: ControllerContext): void {
  const joins = queue(async (key) => {
    const [, id, node = ""] = /^([^/]*)\/(.*)$/s.exec(key) ?? [];
    const secret = store.get(SECRETS, BOOTSTRAP_NAMESPACE, BOOTSTRAP_PREFIX + id);
    if (secret && !hasJoined(secret, node)) await client.update(SECRETS, withJoinedNode(secret, node));
  });
  store.follow(SIGNING_REQUESTS, ({ before, after }) => {
    const requester = after?.spec?.username;
    if (!after || !requester?.startsWith(BOOTSTRAP_USER_PREFIX)) return;
    if (!has(after, "Approved") || (before && has(before, "Approved"))) return;
    const node = nodeNameOf({ username: subjectOfRequest(after), groups: [NODES_GROUP] });
    if (node) joins.add(`${requester.slice(BOOTSTRAP_USER_PREFIX.length)}/${node}`);
  });
}

function has({ status }: SigningRequest, type: string): boolean {
  return isConditionTrue(status?.conditions, type);
}
