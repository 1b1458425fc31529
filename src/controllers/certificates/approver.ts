// Approves requests for a node's client certificate. It approves nothing else, and never denies.
// Upstream: k8s.io/kubernetes/pkg/controller/certificates/approver.
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { type Authorizer, allows } from "../../authz/authorizer.ts";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { isRequestRevoked } from "../../kinds/certificates/signing-request-issuance.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import {
  CERTIFICATES_GROUP,
  KUBELET_CLIENT_SIGNER,
  SIGNING_REQUESTS,
  type SigningRequest,
  type SigningRequestSpec,
} from "../../model/types/certificates.ts";
import { isConditionTrue } from "../../model/types/core.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import type { ControllerContext } from "../controllers.ts";
import { validateForSigner } from "./signer-rules.ts";

/** `authorizer` is the configured chain, which is asked about the requester. */
export function csrApprover(context: ControllerContext, authorizer: Authorizer, revoked: RevokedUsers): void {
  const { store, client, clock, queue, requireLease } = context;
  const requests = queue(async (name) => {
    const request = store.get(SIGNING_REQUESTS, "", name);
    if (!request?.spec || !isPending(request) || isRequestRevoked(request, revoked)) return;
    requireLease();
    const requested = parseSigningRequest(request.spec.request);
    if (validateForSigner(KUBELET_CLIENT_SIGNER, requested, request.spec.usages ?? [])) return;
    const permitted = await findPermittedSubresource(request.spec, requested.commonName, authorizer);
    if (permitted) await client.update(SIGNING_REQUESTS, withApproval(request, permitted), "approval");
    else requests.addAfter(recheckDelay(request, clock.now()), name);
  });
  store.follow(SIGNING_REQUESTS, ({ name, after }) => {
    if (after && isPending(after)) requests.add(name);
    else requests.forget(name);
  });
}

function isPending({ spec, status }: SigningRequest): boolean {
  const isDecided = isConditionTrue(status?.conditions, "Approved") || isConditionTrue(status?.conditions, "Denied");
  return spec?.signerName === KUBELET_CLIENT_SIGNER && !isDecided && !status?.certificate;
}

/** The subresource whose `create` entitles the requester to a certificate in this name. */
async function findPermittedSubresource(
  spec: SigningRequestSpec,
  commonName: string,
  chain: Authorizer,
): Promise<string | undefined> {
  const { username = "", uid, groups = [], extra } = spec;
  for (const subresource of username === commonName ? ["selfnodeclient", "nodeclient"] : ["nodeclient"]) {
    const where = { group: CERTIFICATES_GROUP, version: "*", subresource };
    const action = resourceAttributesFor("create", "certificatesigningrequests", where);
    if (await allows(chain, { user: { username, uid, groups, extra }, action })) return subresource;
  }
  return undefined;
}

function withApproval(request: SigningRequest, permitted: string): SigningRequest {
  const message = `The requester may create certificatesigningrequests/${permitted}.`;
  const approval = { type: "Approved", status: "True", reason: "AutoApproved", message };
  return { ...request, status: { conditions: [...(request.status?.conditions ?? []), approval] } };
}

/** The permission may be granted later, and a webhook authorizer sends no event for that, so the request is polled. */
function recheckDelay({ metadata }: SigningRequest, now: number): number {
  const age = now - Date.parse(metadata.creationTimestamp ?? "");
  return Math.min(Math.max(age / 2, SECOND), 5 * MINUTE);
}
